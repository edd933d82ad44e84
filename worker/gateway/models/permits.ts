import { named } from "../../../shared/admission/offer.ts";
import { type PriceSources, priceObjection } from "../../../shared/admission/prices.ts";
import { providerObjection } from "../../../shared/admission/providers.ts";
import type { Provider } from "../../operator/settings.ts";
import type { EgressLists } from "../egress/destination.ts";
import { string } from "../protocols/json.ts";
import type { Refusal } from "../refusal.ts";
import type { TrialState } from "../trial-state.ts";
import type { ModelRequest, TrialOptions } from "../types.ts";
import { isSameModel } from "./model-names.ts";

/** Asks of each call what admission asked of the experiment, since an agent may call what it never declared. */
export class Permits {
  readonly lists: EgressLists;
  /** Why the first call was refused. One for another model than the arm names is the agent's own doing. */
  firstObjection: string | undefined;
  readonly #options: TrialOptions;
  readonly #state: TrialState;

  constructor(options: TrialOptions, state: TrialState) {
    this.#options = options;
    this.#state = state;
    this.lists = [options.design.egress.allow, options.settings.egress.allow];
  }

  /** The arm's provider, or else `fallback`, if this experiment's data may go there. */
  provider(fallback: string, model?: string): Provider {
    const { settings, choice, design } = this.#options;
    const name = choice.provider ?? fallback;
    const provider = named(settings.providers, name);
    if (!provider) throw this.#refuse(name, `there is no provider ${name}.`, model);
    const objection = providerObjection(name, provider, design.egress.data, model);
    if (objection) throw this.#refuse(name, objection, model);
    return provider;
  }

  sources(provider: Provider): PriceSources {
    return { provider, operator: this.#options.settings.prices, experiment: this.#options.design.prices };
  }

  /** A model with no price would be a way round a limit on cost. */
  prices(provider: Provider, { model, body }: ModelRequest): PriceSources {
    const { settings, limits, funding } = this.#options;
    const prices = { ...this.sources(provider), tier: string(body.service_tier) };
    const funded = provider.location === "cloud" && funding.remainingUsd() !== null && !funding.capIsDefault;
    const experiment = limits.cost_usd !== undefined || funded;
    const operator = settings.ceilings.cost_usd !== undefined;
    const objection = (experiment || operator) && priceObjection(model, prices, { experiment, operator });
    if (objection) throw this.#refuse(model, objection, model);
    return prices;
  }

  #refuse(target: string, objection: string, model = ""): Refusal {
    const armModel = this.#options.choice.model;
    if (!armModel || isSameModel(armModel, model)) this.firstObjection ??= objection;
    return this.#state.deny("provider", target, objection);
  }
}
