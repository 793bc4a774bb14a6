import { visitorKey } from "./visitor";

/** By the addresses of the services that have quotas. */
const keys = new Map<string, string>();

/** How long a failed download waits for its next try. */
export const RETRY_MILLISECONDS = 4000;

/** The service's HTTP routes. A failure is an Error whose message is fit to show. */
export class Service {
  private readonly base: URL;

  constructor(
    server: string | URL,
    private readonly token?: string,
    /** Ends its requests, and refuses later ones. */
    private readonly lifetime?: AbortSignal,
  ) {
    this.base = new URL(String(server).replace(/\/?$/, "/"), location.href);
  }

  /** From now on, all requests to this service say which visitor they are from. */
  identify(): void {
    if (!keys.has(this.base.href)) keys.set(this.base.href, visitorKey(this.base));
  }

  url(path: string): URL {
    return new URL(path, this.base);
  }

  /** The routes under a path. */
  under(path: string): Service {
    return new Service(this.url(path), this.token, this.lifetime);
  }

  /** A WebSocket can send no header, so the token goes in its address. */
  socketUrl(path: string): URL {
    const url = this.url(path);
    if (this.token) url.searchParams.set("token", this.token);
    return url;
  }

  async fetch(path: string, init?: RequestInit): Promise<Response> {
    const signal = init?.signal ?? this.lifetime;
    const headers = new Headers(init?.headers);
    if (this.token) headers.set("Authorization", `Bearer ${this.token}`);
    for (const [base, key] of keys) if (this.base.href.startsWith(base)) headers.set("X-Visitor-Key", key);
    const response = await fetch(this.url(path), { ...init, headers, signal }).catch((cause: unknown) => {
      if (this.lifetime?.aborted) throw new Error("this view has been disposed of");
      // A browser does not tell a script which of the two it was.
      const refusal = this.base.origin === location.origin ? "" : `, or does not allow ${location.origin}`;
      throw new Error(`the service at ${this.base.host} does not answer${refusal}`, { cause });
    });
    if (response.ok) return response;
    // A page asks for its world before it knows of quotas. Without a key, it shares one with any script.
    if (response.status === 429 && !headers.has("X-Visitor-Key")) {
      this.identify();
      return this.fetch(path, init);
    }
    const problem = await response.json().catch(() => ({}));
    const { status } = response;
    throw Object.assign(new Error(problem.detail ?? `the service answered ${status} for ${path}`), {
      status,
    });
  }

  /** Undefined if the service has no such thing. */
  find<Reply>(path: string): Promise<Reply | undefined> {
    return this.get<Reply>(path).catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
  }

  async get<Reply>(path: string, signal?: AbortSignal): Promise<Reply> {
    return (await this.fetch(path, { signal })).json();
  }

  async send<Reply>(
    method: "POST" | "PUT" | "PATCH" | "DELETE",
    path: string,
    body: object,
    keepalive = false,
  ): Promise<Reply> {
    const headers = { "Content-Type": "application/json" };
    return (
      await this.fetch(path, { method, headers, body: JSON.stringify(body, finite), keepalive })
    ).json();
  }

  async delete(path: string): Promise<void> {
    await this.fetch(path, { method: "DELETE" });
  }
}

/** JSON would turn NaN into null, which the service reads as a field left out. */
function finite(name: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new Error(`${name}: should be a finite number, not ${value}`);
  }
  return value;
}
