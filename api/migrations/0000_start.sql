CREATE TABLE "blob_uses" (
	"holder" text NOT NULL,
	"project" text NOT NULL,
	"hash" text NOT NULL,
	CONSTRAINT "blob_uses_hash_project_holder_pk" PRIMARY KEY("hash","project","holder")
);
--> statement-breakpoint
CREATE TABLE "blobs" (
	"project" text NOT NULL,
	"hash" text NOT NULL,
	"key" text NOT NULL,
	"start" bigint NOT NULL,
	"size" bigint NOT NULL,
	"idle_since" timestamp (3) with time zone,
	CONSTRAINT "blobs_hash_project_pk" PRIMARY KEY("hash","project")
);
--> statement-breakpoint
CREATE TABLE "garbage" (
	"prefix" text PRIMARY KEY NOT NULL,
	"experiment" text,
	"due_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "borrowings" (
	"experiment" text NOT NULL,
	"source" text NOT NULL,
	CONSTRAINT "borrowings_experiment_source_pk" PRIMARY KEY("experiment","source")
);
--> statement-breakpoint
CREATE TABLE "cases" (
	"experiment" text NOT NULL,
	"number" integer NOT NULL,
	"name" text NOT NULL,
	"hash" text NOT NULL,
	"body" text NOT NULL,
	"outline" text NOT NULL,
	CONSTRAINT "cases_experiment_number_pk" PRIMARY KEY("experiment","number")
);
--> statement-breakpoint
CREATE TABLE "documents" (
	"experiment" text PRIMARY KEY NOT NULL,
	"design" text NOT NULL,
	"needs" text NOT NULL,
	"fingerprints" text[] NOT NULL,
	"summary" text
);
--> statement-breakpoint
CREATE TABLE "experiments" (
	"id" text PRIMARY KEY NOT NULL,
	"project" text NOT NULL,
	"name" text NOT NULL,
	"purpose" text NOT NULL,
	"labels" jsonb NOT NULL,
	"priority" integer NOT NULL,
	"supersedes" text,
	"parent" text,
	"workload_hash" text NOT NULL,
	"submission_hash" text NOT NULL,
	"idempotency_key" text,
	"seed" integer NOT NULL,
	"cap_usd" double precision,
	"timeout_ms" double precision,
	"state" text NOT NULL,
	"verdict" text,
	"pins" text NOT NULL,
	"stops" text NOT NULL,
	"setbacks" jsonb DEFAULT '{}'::jsonb NOT NULL,
	"open_round" integer DEFAULT 0 NOT NULL,
	"paused_under" text,
	"spent_usd" double precision DEFAULT 0 NOT NULL,
	"planned" integer NOT NULL,
	"queued" integer DEFAULT 0 NOT NULL,
	"running" integer DEFAULT 0 NOT NULL,
	"passed" integer DEFAULT 0 NOT NULL,
	"failed" integer DEFAULT 0 NOT NULL,
	"lost" integer DEFAULT 0 NOT NULL,
	"excluded" integer DEFAULT 0 NOT NULL,
	"skipped" integer DEFAULT 0 NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"started_at" timestamp (3) with time zone,
	"waiting_since" timestamp (3) with time zone NOT NULL,
	"deadline" timestamp (3) with time zone,
	"ended_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "projects" (
	"name" text PRIMARY KEY NOT NULL,
	"weight" double precision DEFAULT 1 NOT NULL,
	"max_concurrency" integer,
	"daily_usd" double precision,
	"retention_days" double precision,
	"served" double precision DEFAULT 0 NOT NULL,
	"served_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "spend" (
	"project" text NOT NULL,
	"day" date NOT NULL,
	"usd" double precision NOT NULL,
	"attempts" integer NOT NULL,
	"losses" integer NOT NULL,
	CONSTRAINT "spend_project_day_pk" PRIMARY KEY("project","day")
);
--> statement-breakpoint
CREATE TABLE "tokens" (
	"id" text PRIMARY KEY NOT NULL,
	"hash" text NOT NULL,
	"role" text NOT NULL,
	"project" text,
	"name" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	"revoked_at" timestamp (3) with time zone,
	CONSTRAINT "tokens_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "workers" (
	"id" text PRIMARY KEY NOT NULL,
	"token" text NOT NULL,
	"project" text,
	"experiment" text,
	"offer" text NOT NULL,
	"seen_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "preflights" (
	"serial" bigserial PRIMARY KEY NOT NULL,
	"proposal" text NOT NULL,
	"experiment" text,
	"outcome" text NOT NULL,
	"body" text NOT NULL,
	CONSTRAINT "preflights_experiment_unique" UNIQUE("experiment")
);
--> statement-breakpoint
CREATE TABLE "proposals" (
	"id" text PRIMARY KEY NOT NULL,
	"serial" bigserial NOT NULL,
	"project" text NOT NULL,
	"idempotency_key" text,
	"terms" text NOT NULL,
	"live" text,
	"decision" text,
	"created_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "workloads" (
	"serial" bigserial NOT NULL,
	"project" text NOT NULL,
	"name" text NOT NULL,
	"version" integer NOT NULL,
	"hash" text NOT NULL,
	"data" text NOT NULL,
	"contents" text NOT NULL,
	"queries" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "workloads_project_name_version_pk" PRIMARY KEY("project","name","version")
);
--> statement-breakpoint
CREATE TABLE "attempts" (
	"experiment" text NOT NULL,
	"trial" integer NOT NULL,
	"number" integer NOT NULL,
	"id" text GENERATED ALWAYS AS (experiment || '-' || trial::text || '-' || number::text) STORED,
	"project" text NOT NULL,
	"worker" text NOT NULL,
	"worker_name" text NOT NULL,
	"token" text NOT NULL,
	"allowance_usd" double precision,
	"spent_usd" double precision DEFAULT 0 NOT NULL,
	"waits_for" text,
	"started_at" timestamp (3) with time zone NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone,
	"outcome" text,
	"accepted" boolean DEFAULT false NOT NULL,
	"ending" text,
	CONSTRAINT "attempts_experiment_trial_number_pk" PRIMARY KEY("experiment","trial","number"),
	CONSTRAINT "attempts_id_unique" UNIQUE("id")
);
--> statement-breakpoint
CREATE TABLE "rounds" (
	"experiment" text NOT NULL,
	"number" integer NOT NULL,
	"opened_at" timestamp (3) with time zone NOT NULL,
	"closed_at" timestamp (3) with time zone,
	CONSTRAINT "rounds_experiment_number_pk" PRIMARY KEY("experiment","number")
);
--> statement-breakpoint
CREATE TABLE "trials" (
	"experiment" text NOT NULL,
	"number" integer NOT NULL,
	"id" text GENERATED ALWAYS AS (experiment || '-' || number::text) STORED,
	"case_number" integer NOT NULL,
	"arm" integer NOT NULL,
	"repetition" integer NOT NULL,
	"slot" bigint NOT NULL,
	"status" text NOT NULL,
	"queue" text GENERATED ALWAYS AS (case when status = 'queued' then experiment end) STORED,
	"attempts" integer DEFAULT 0 NOT NULL,
	"losses" integer DEFAULT 0 NOT NULL,
	"stopped_early" boolean DEFAULT false NOT NULL,
	"score" text,
	"measurement" text,
	"evidence" text,
	"checkpoint" text,
	"reused_from" text,
	"ended_at" timestamp (3) with time zone,
	CONSTRAINT "trials_experiment_number_pk" PRIMARY KEY("experiment","number"),
	CONSTRAINT "trials_id_unique" UNIQUE("id")
);
--> statement-breakpoint
ALTER TABLE "blob_uses" ADD CONSTRAINT "blob_uses_hash_project_blobs_hash_project_fk" FOREIGN KEY ("hash","project") REFERENCES "public"."blobs"("hash","project") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "borrowings" ADD CONSTRAINT "borrowings_experiment_experiments_id_fk" FOREIGN KEY ("experiment") REFERENCES "public"."experiments"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "borrowings" ADD CONSTRAINT "borrowings_source_experiments_id_fk" FOREIGN KEY ("source") REFERENCES "public"."experiments"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "documents" ADD CONSTRAINT "documents_experiment_experiments_id_fk" FOREIGN KEY ("experiment") REFERENCES "public"."experiments"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "experiments" ADD CONSTRAINT "experiments_project_projects_name_fk" FOREIGN KEY ("project") REFERENCES "public"."projects"("name") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_project_projects_name_fk" FOREIGN KEY ("project") REFERENCES "public"."projects"("name") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "preflights" ADD CONSTRAINT "preflights_proposal_proposals_id_fk" FOREIGN KEY ("proposal") REFERENCES "public"."proposals"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "proposals" ADD CONSTRAINT "proposals_project_projects_name_fk" FOREIGN KEY ("project") REFERENCES "public"."projects"("name") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "workloads" ADD CONSTRAINT "workloads_project_projects_name_fk" FOREIGN KEY ("project") REFERENCES "public"."projects"("name") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "blob_uses_holder_index" ON "blob_uses" USING btree ("holder");--> statement-breakpoint
CREATE INDEX "blobs_key_index" ON "blobs" USING btree ("key");--> statement-breakpoint
CREATE INDEX "blobs_idle_since_index" ON "blobs" USING btree ("idle_since");--> statement-breakpoint
CREATE INDEX "borrowings_source_index" ON "borrowings" USING btree ("source");--> statement-breakpoint
CREATE INDEX "experiments_project_created_at_id_index" ON "experiments" USING btree ("project","created_at","id");--> statement-breakpoint
CREATE INDEX "experiments_project_ended_at_index" ON "experiments" USING btree ("project","ended_at");--> statement-breakpoint
CREATE INDEX "experiments_active" ON "experiments" USING btree ("project") WHERE ended_at is null;--> statement-breakpoint
CREATE UNIQUE INDEX "experiments_project_idempotency_key_index" ON "experiments" USING btree ("project","idempotency_key");--> statement-breakpoint
CREATE INDEX "preflights_proposal_serial_index" ON "preflights" USING btree ("proposal","serial");--> statement-breakpoint
CREATE INDEX "proposals_project_serial_index" ON "proposals" USING btree ("project","serial");--> statement-breakpoint
CREATE UNIQUE INDEX "proposals_project_idempotency_key_index" ON "proposals" USING btree ("project","idempotency_key");--> statement-breakpoint
CREATE INDEX "workloads_project_serial_index" ON "workloads" USING btree ("project","serial");--> statement-breakpoint
CREATE INDEX "attempts_live" ON "attempts" USING btree ("project") WHERE ended_at is null;--> statement-breakpoint
CREATE INDEX "trials_queue" ON "trials" USING btree ("queue","repetition","slot") WHERE queue is not null;