const PATIENCE_MS = 40_000;
const REFUSALS = {
  401: "Log in to the camera again.",
  403: "Only an admin can do this.",
  503: "ThermoCount is not running. Start it on the camera's Apps page.",
};

/** Calls the plugin. A body that is not text or a file is sent as JSON. Errors carry a line for the user. */
export async function call(method, path, body) {
  const options = { method, signal: AbortSignal.timeout(PATIENCE_MS) };
  if (body !== undefined) {
    options.headers = { "Content-Type": "application/json" };
    options.body = body instanceof Blob ? body : JSON.stringify(body);
  }
  // An address with a login in it cannot be the base of a fetch.
  const response = await fetch(new URL(`api/${path}`, location.origin + location.pathname), options).catch(() => {
    throw new Error("The camera does not answer.");
  });
  if (response.ok) return response.json();
  const reply = await response.json().catch(() => ({}));
  const message = reply.error ?? REFUSALS[response.status] ?? `The camera answered with error ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (path) => call("GET", path);

/**
 * Runs `task` again and again, never two at once and not while the page is out of sight, so an
 * unwatched page costs the camera nothing. Returns a function that runs it now.
 */
export function poll(intervalMs, task) {
  let timer;
  let busy = false;
  let again = false;
  async function run() {
    again = busy;
    if (busy) return;
    clearTimeout(timer);
    busy = true;
    const began = performance.now();
    // The status poll is the one that tells the user when the camera is gone.
    if (!document.hidden) await task().catch((error) => console.warn(error));
    busy = false;
    timer = setTimeout(run, again ? 0 : began + intervalMs - performance.now());
  }
  document.addEventListener("visibilitychange", run);
  timer = setTimeout(run);
  return run;
}
