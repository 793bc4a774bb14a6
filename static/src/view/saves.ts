import type { Saves } from "../api/view";
import { checkChoice } from "../core/checks";
import type { Service } from "../service/service";
import type { Player } from "./player";

export function savesOf(service: Service, routes: Service, player: Player): Saves {
  return {
    snapshot: () => player.noteOrbit().then(() => routes.get("snapshot")),
    stamps: () => service.get("api/stamps/snapshot"),
    async startRecording() {
      await player.noteOrbit();
      await routes.fetch("recording", { method: "POST" });
    },
    stopRecording: async () => (await routes.fetch("recording", { method: "DELETE" })).json(),
    async load(saved) {
      const body = saved instanceof Blob ? await saved.text() : JSON.stringify(saved);
      const format = formatOf(body);
      const route = format === "earth-view recording" ? "replay" : "snapshot";
      if (format !== "earth-view stamps") await routes.fetch(route, { method: "PUT", body });
      else await service.fetch("api/stamps/snapshot", { method: "POST", body });
    },
    async track(format) {
      checkChoice("format", format, ["gpx", "geojson", "csv"]);
      return (await routes.fetch(`track.${format}`)).text();
    },
  };
}

function formatOf(text: string): string {
  try {
    const { format } = JSON.parse(text);
    if (format.startsWith("earth-view ")) return format;
  } catch {}
  throw new Error(
    "this file is cut short, or is none that earth-view saved: choose a moment, a recording or stamps",
  );
}
