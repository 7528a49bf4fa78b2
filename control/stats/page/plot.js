/* A plot of a few figures over time. */
import { age, clock, element } from "./format.js";

/** @typedef {import("./format.js").Status} Status */
/** @typedef {{ticks: number[], height: (value: number) => number}} Axis Heights are 0 to 1. */
/** @typedef {{label: string, read: (status: Status) => number}} Series */
/**
 * @typedef {object} PlotType
 * @property {string} title
 * @property {import("./format.js").Format} format
 * @property {(highest: number) => Axis} axis
 * @property {Series[]} series
 */
/** @typedef {{ms: number, values: number[]}} Point */

const SPANS_MS = [60000, 120000, 300000, 600000];
const SPAN_MAX_MS = Math.max(...SPANS_MS);
const GAP_MS = 10000; // No line is drawn across a longer silence.
const MARGIN = { left: 56, right: 4, top: 10, bottom: 18 };

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 * @returns {SVGElement}
 */
function shape(tag, attributes, text = "") {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) {
        made.setAttribute(name, String(value));
    }
    made.textContent = text;
    return made;
}

/** @type {(top: number) => Axis} */
const linearAxis = (top) => ({ ticks: [0, top / 2, top], height: (value) => value / top });

/**
 * It ends at a round number whose half is round too.
 * @param {number} highest
 * @returns {Axis}
 */
export function decimalAxis(highest) {
    const power = 10 ** Math.floor(Math.log10(Math.max(highest, 10)));
    return linearAxis(power * ([1, 2, 4, 6, 8].find((step) => step * power >= highest) ?? 10));
}

/** @type {(highest: number) => Axis} */
export const bytesAxis = (highest) => linearAxis(2 ** Math.max(Math.ceil(Math.log2(highest)), 20));

/**
 * Logarithmic, from a microsecond up, so that a slow tail does not flatten the median.
 * @param {number} highestNs
 * @returns {Axis}
 */
export function durationAxis(highestNs) {
    /** @type {(ns: number) => number} */
    const decades = (ns) => Math.max(Math.log10(ns / 1000), 0);
    const count = Math.max(Math.ceil(decades(highestNs)), 2);
    return {
        ticks: Array.from({ length: count + 1 }, (_, decade) => 1000 * 10 ** decade),
        height: (ns) => decades(ns) / count,
    };
}

/**
 * @param {Point[]} points
 * @returns {Point[][]}
 */
function unbrokenRuns(points) {
    /** @type {Point[][]} */
    const runs = [];
    points.forEach((point, i) => {
        if (i === 0 || point.ms - points[i - 1].ms > GAP_MS) {
            runs.push([]);
        }
        runs[runs.length - 1].push(point);
    });
    return runs;
}

export class Plot {
    /** @param {PlotType} type */
    constructor(type) {
        this.type = type;
        /** @type {Point[]} */
        this.points = [];
        /** @type {number | null} */
        this.pointerX = null;
        this.time = element("span", "note");
        this.legend = element("div", "legend");
        this.canvas = shape("svg", { "role": "img", "aria-label": type.title });
        const heading = element("div", "heading", element("h2", "", type.title), this.time);
        this.card = element("section", "", heading, this.legend, this.canvas);

        this.canvas.addEventListener("pointermove", (event) => {
            this.pointerX = event.clientX - this.canvas.getBoundingClientRect().left;
            this.draw();
        });
        this.canvas.addEventListener("pointerleave", () => {
            this.pointerX = null;
            this.draw();
        });
        new ResizeObserver(() => this.draw()).observe(this.card);
    }

    /** @param {Status} status */
    record(status) {
        const ms = status.taken_at_ms;
        this.points = this.points.filter((point) => point.ms < ms && ms - point.ms <= SPAN_MAX_MS);
        this.points.push({ ms, values: this.type.series.map((series) => series.read(status)) });
        this.draw();
    }

    draw() {
        const { points, type, pointerX } = this;
        if (points.length === 0) {
            return;
        }
        const latest = points[points.length - 1];
        const spanMs = SPANS_MS.find((ms) => ms >= latest.ms - points[0].ms) ?? SPAN_MAX_MS;
        const axis = type.axis(Math.max(...points.flatMap((point) => point.values)));
        const right = this.canvas.clientWidth - MARGIN.right;
        const bottom = this.canvas.clientHeight - MARGIN.bottom;
        /** @type {(ms: number) => number} */
        const x = (ms) => right - (latest.ms - ms) / spanMs * (right - MARGIN.left);
        /** @type {(value: number) => number} */
        const y = (value) => bottom - axis.height(value) * (bottom - MARGIN.top);

        const shapes = axis.ticks.flatMap((tick) => [
            shape("line", { x1: MARGIN.left, x2: right, y1: y(tick), y2: y(tick) }),
            shape("text", { "x": MARGIN.left - 6, "y": y(tick) + 4, "text-anchor": "end" },
                  type.format(tick)),
        ]);
        shapes.push(shape("text", { x: MARGIN.left, y: bottom + 15 }, `${age(spanMs)} ago`),
                    shape("text", { "x": right, "y": bottom + 15, "text-anchor": "end" }, "now"));
        for (const run of unbrokenRuns(points)) {
            type.series.forEach((_, i) => {
                const line = `M${run.map((at) => `${x(at.ms)} ${y(at.values[i])}`).join("L")}h0`;
                const area = `${line}V${bottom}H${x(run[0].ms)}Z`;
                shapes.push(shape("path", { class: `series-${i} area`, d: area }),
                            shape("path", { class: `series-${i}`, d: line }));
            });
        }

        let shown = latest;
        if (pointerX !== null) {
            shown = points.reduce((best, point) =>
                Math.abs(x(point.ms) - pointerX) < Math.abs(x(best.ms) - pointerX) ? point : best);
            const at = x(shown.ms);
            shapes.push(shape("line", { class: "cursor", x1: at, x2: at, y1: 0, y2: bottom }));
        }
        this.canvas.replaceChildren(...shapes);
        this.time.textContent = pointerX === null ? "" : clock(shown.ms);
        this.legend.replaceChildren(...type.series.map((series, i) => element(
            "span", `series-${i}`, `${series.label} `,
            element("b", "", type.format(shown.values[i])))));
    }
}
