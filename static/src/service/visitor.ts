/** The secret by which a public service knows this browser. No cookie, which an embedded view would lack. */
export function visitorKey(service: URL): string {
  const name = `earth-view visitor ${service.href}`;
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  try {
    const key = localStorage.getItem(name) ?? fresh;
    localStorage.setItem(name, key);
    return key;
  } catch {
    // Without storage, it lasts as long as the page.
    return fresh;
  }
}
