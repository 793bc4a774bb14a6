// Strokes on a square of 24.
const PATHS = {
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5 20 20",
  orbit: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18",
  walk: "M13 2.6a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M12.4 8.5 11 14l3.5 3 .7 4.5M11 14l-1.2 4L7 21.5M7 13l1.2-3.2 4.2-1.3 2 3.3 3.1 1.2",
  drive:
    "M3.5 17v-4.5l1.7-2L7 5.5h10l1.8 5 1.7 2V17zM5.2 10.5h13.6M5.5 17v2.5h2V17M16.5 17v2.5h2V17M6.5 13.8H8M16 13.8h1.5",
  fly: "M12 2.5c1 0 1.5 1.5 1.5 3V9l8 4.5v2l-8-2V18l2.5 2v1.5l-4-1-4 1V20l2.5-2v-4.5l-8 2v-2l8-4.5V5.5c0-1.5.5-3 1.5-3",
  boat: "M3 16.5h18L18 21H6zM12 16.5V3l7 10.5h-7M9 7l-4.5 6.5H9z",
  runway: "M9 4 4 20M15 4l5 16M12 5v2M12 10.5v3M12 17v3",
  directions: "M6 20v-7a4 4 0 0 1 4-4h9M15 5l4 4-4 4",
  flag: "M5 21V4h15v10H5M10 4v10M15 4v10M5 9h15",
  pause: "M8.5 5v14M15.5 5v14",
  play: "M8 5v14l11-7z",
  sound: "M4 9.5v5h3.5L12 18.5v-13L7.5 9.5zM15.5 9a4 4 0 0 1 0 6M18 6.5a7.5 7.5 0 0 1 0 11",
  muted: "M4 9.5v5h3.5L12 18.5v-13L7.5 9.5zM16 9.5l5 5M21 9.5l-5 5",
  settings:
    "M4 7.5h9M18 7.5h2M4 16.5h2M11 16.5h9M15.5 5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8.5 14a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5",
  save: "M5 4h11l4 4v12H4V4zM8 4v5h7V4M8 20v-6.5h8V20",
  players:
    "M9 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M3 19.5v-1A4.5 4.5 0 0 1 7.5 14h3a4.5 4.5 0 0 1 4.5 4.5v1M15.5 5.2a3 3 0 0 1 0 5.6M18 14.3a4.5 4.5 0 0 1 3 4.2v1",
  help: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.4-1.2 1-1.2 1.8M12 16.7v.1",
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  return strokes(PATHS[name]);
}

export function strokes(outline: string): SVGElement {
  const [image, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  ) as [SVGElement, SVGElement];
  image.setAttribute("viewBox", "0 0 24 24");
  image.setAttribute("aria-hidden", "true");
  path.setAttribute("d", outline);
  image.append(path);
  return image;
}
