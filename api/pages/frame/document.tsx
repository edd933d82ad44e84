import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import { printable } from "../../../shared/reports/plain-text.ts";
import { Links, type Locate } from "../links.ts";
import type { Markup } from "../parts/markup.ts";
import { STYLES } from "../styles/styles.ts";
import { SCRIPT } from "./script.ts";

async function sourceOf(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return `'sha256-${btoa(String.fromCharCode(...new Uint8Array(digest)))}'`;
}

/** Nothing may load or run but our one style sheet. */
export const REPORT_POLICY = `default-src 'none'; style-src ${await sourceOf(STYLES)}; img-src data:; base-uri 'none'`;
export const PAGE_POLICY = `${REPORT_POLICY}; script-src ${await sourceOf(SCRIPT)}; connect-src 'self'; form-action 'self'; frame-ancestors 'none'`;

export function Logo(): Markup {
  return (
    <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="24" height="24" aria-hidden="true">
      <rect width="24" height="24" rx="6" fill="#4f46e5" />
      <path d="M5 12h14M5 8.5v7M19 8.5v7" stroke="#fff" stroke-width="1.8" stroke-linecap="round" />
      <circle cx="12" cy="12" r="3" fill="#fff" />
    </svg>
  );
}

const ICON = `data:image/svg+xml,${encodeURIComponent(String(<Logo />))}`;

interface Parts {
  title: string;
  locate: Locate;
  /** For a file, which has no headers. */
  policy?: string;
  body: Child;
}

export function renderDocument({ title, locate, policy, body }: Parts): string {
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        {policy && <meta http-equiv="Content-Security-Policy" content={policy} />}
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Fairtrial`}</title>
        <link rel="icon" href={ICON} />
        <style>{raw(STYLES)}</style>
      </head>
      <body>
        <Links.Provider value={locate}>{body}</Links.Provider>
      </body>
    </html>
  );
  return printable(`<!doctype html>${page}\n`);
}
