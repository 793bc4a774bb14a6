import type { Saves } from "../api";
import { checkChoice } from "../checks";
import type { Service } from "../service/service";

export function savesOf(service: Service, routes: Service): Saves {
  return {
    snapshot: () => routes.get("snapshot"),
    stamps: () => service.get("api/stamps/snapshot"),
    startRecording: async () => void (await routes.fetch("recording", { method: "POST" })),
    stopRecording: async () => (await routes.fetch("recording", { method: "DELETE" })).json(),
    async load(saved) {
      const body = saved instanceof Blob ? await saved.text() : JSON.stringify(saved);
      const format = formatOf(body);
      if (format === "earth-view stamps")
        await service.fetch("api/stamps/snapshot", { method: "POST", body });
      else
        await routes.fetch(format === "earth-view recording" ? "replay" : "snapshot", {
          method: "PUT",
          body,
        });
    },
    async track(format) {
      checkChoice("format", format, ["gpx", "geojson", "csv"]);
      return (await routes.fetch(`track.${format}`)).text();
    },
  };
}

/** What is wrong with one that has none is left for the service to say. */
function formatOf(text: string): unknown {
  try {
    return JSON.parse(text).format;
  } catch {
    return undefined;
  }
}
