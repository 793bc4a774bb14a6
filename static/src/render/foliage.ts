import { CanvasTexture, MathUtils } from "three";

const CELL = 256;
/** The lower left corner of each quarter of the image. */
export const [SPRAY, SPIRE, WHORL]: [number[], number[], number[]] = [
  [0.5, 0],
  [0, 0.5],
  [0.5, 0.5],
];

type Pen = OffscreenCanvasRenderingContext2D;
const random = () => MathUtils.seededRandom();

/** A whole broadleaf and a spray of its leaves, and a conifer from the side and from above. */
export function foliageTexture(): CanvasTexture<OffscreenCanvas> {
  MathUtils.seededRandom(7);
  const canvas = new OffscreenCanvas(2 * CELL, 2 * CELL);
  const pen = canvas.getContext("2d", { willReadFrequently: true }) as Pen;
  pen.fillRect(0, 0, 2 * CELL, 2 * CELL);
  for (const [i, paint] of [crown, spray, spire, whorl].entries()) {
    // Each is painted from -1 to 1, with y up.
    pen.setTransform(CELL / 2.1, 0, 0, -CELL / 2.1, CELL * ((i % 2) + 0.5), CELL * (i < 2 ? 1.5 : 0.5));
    paint(pen);
  }
  return Object.assign(new CanvasTexture(canvas), { anisotropy: 2 });
}

function dab(
  pen: Pen,
  x: number,
  y: number,
  length: number,
  width: number,
  turn: number,
  light: number,
): void {
  pen.fillStyle = `rgb(${255 * MathUtils.clamp(light, 0.1, 1)} 255 0)`;
  pen.beginPath();
  pen.ellipse(x, y, length, width, turn, 0, 2 * Math.PI);
  pen.fill();
}

/** A clump of leaves that is lighter on top. */
function clump(pen: Pen, x: number, y: number, radius: number, leaves: number, size: number): void {
  const tone = 0.52 + 0.2 * random();
  for (let i = 0; i < leaves; i++) {
    const [angle, out] = [2 * Math.PI * random(), Math.sqrt(random())];
    const [right, up] = [out * Math.cos(angle), out * Math.sin(angle)];
    const light = tone + 0.22 * up + 0.25 * (random() - 0.5);
    dab(pen, x + radius * right, y + radius * up, size, 0.6 * size, angle + random(), light);
  }
}

function crown(pen: Pen): void {
  dab(pen, 0, -0.7, 0.05, 0.34, 0, 0.2);
  dab(pen, 0, 0.12, 0.62, 0.6, 0, 0.35);
  for (let i = 0; i < 26; i++) {
    const [angle, out] = [2.4 * i, 0.7 * Math.sqrt(1 - i / 26)];
    clump(pen, out * Math.cos(angle), 0.16 + 0.82 * out * Math.sin(angle), 0.2 + 0.06 * random(), 60, 0.045);
  }
}

function spray(pen: Pen): void {
  for (let i = 0; i < 15; i++) {
    const [angle, out] = [2.4 * i, 0.7 * Math.sqrt(1 - i / 15)];
    clump(pen, out * Math.cos(angle), out * Math.sin(angle), 0.26, 62, 0.052);
  }
}

function spire(pen: Pen): void {
  dab(pen, 0, -0.3, 0.06, 0.72, 0, 0.2);
  for (let i = 0; i < 520; i++) {
    const down = Math.sqrt(1 - i / 520);
    const [reach, side] = [0.04 + 0.76 * down * (0.8 + 0.2 * Math.sin(42 * down)), 2 * random() - 1];
    const light = 0.42 + 0.25 * Math.abs(side) + 0.3 * random() * (0.6 + 0.4 * Math.sin(42 * down));
    dab(
      pen,
      side * reach,
      1 - 1.72 * down - 0.07 * Math.abs(side),
      0.05 + 0.12 * down,
      0.028,
      -0.5 * side,
      light,
    );
  }
}

function whorl(pen: Pen): void {
  dab(pen, 0, 0, 0.42, 0.42, 0, 0.36);
  for (let bough = 0; bough < 15; bough++) {
    const [angle, length] = [(2 * Math.PI * (bough + 0.5 * random())) / 15, 0.76 + 0.18 * random()];
    for (let i = 0; i < 44; i++) {
      const [out, side] = [length * (1 - i / 52), i % 2 ? 1 : -1];
      const [twig, turn] = [0.035 + 0.13 * (length - out), angle + 0.75 * side];
      const [x, y] = [
        out * Math.cos(angle) + twig * Math.cos(turn),
        out * Math.sin(angle) + twig * Math.sin(turn),
      ];
      dab(pen, x, y, twig, 0.022, turn, 0.32 + 0.42 * out + 0.22 * random());
    }
  }
}
