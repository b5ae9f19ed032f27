// The figures for a whole call: the verdict, and the two models side by side.

const interval = (estimate, show) =>
    known(estimate?.low) && known(estimate.high) && `${show(estimate.low)} to ${show(estimate.high)}`;

function margin({value, low, high}) {
  const share = ratio((high - low) / 2, value);
  return share > 0 && `± ${format.share(share)}`;
}

const tile = (kind, title, value, ...notes) => el(
    "div", `tile ${kind}`, el("h3", "", title), el("p", "value", value),
    notes.map(note => note && el("p", "muted", note)));

function verdictTile({verdict, correctness, fault, problem, protocol}) {
  const tone = verdict === "pass" ? "good"
      : verdict === "inconclusive" || verdict === "ineligible" ? "warn" : "bad";
  return tile(
      `verdict ${tone}`, "Verdict", spaced(verdict ?? Absent),
      problem && el("code", "", expandable(clip(problem.split("/").pop(), 48), problem)),
      [protocol && `${protocol} protocol`,
       correctness && `${plural(correctness.calls_checked, "call")} checked`]
          .filter(Boolean).join(" · "),
      fault && `Fault of: ${fault.of}.${fault.retry_may_help ? " A retry may help." : ""}`);
}

function speedupTile({speedup, timing, verdict, operator}) {
  const range = interval(timing?.speedup, format.times);
  const timed = operator?.cases?.filter(each => each.speedup) ?? [];
  const slowest = timed.find(each => each.number === operator.headline_case);
  if (known(speedup) && slowest)
    return tile("speedup", "Speedup", format.times(speedup),
                `The geometric mean of ${plural(timed.length, "case")}`,
                ["The rest of this page is of the slowest, ", clipped(slowest.name, 120)]);
  if (known(speedup))
    return tile("speedup", "Speedup", format.times(speedup), range && `95% interval ${range}`,
                timing && `over ${timing.baseline}, from ${plural(timing.samples, "call")} of each`);
  if (!known(timing?.speedup?.value))
    return tile("speedup", "Speedup", Absent, "Not timed");
  return tile("speedup", "Speedup", Absent,
              verdict === "pass" ? "Only a time on a GPU counts" : "Only a pass counts",
              `Measured ${format.times(timing.speedup.value)}${range ? ` (${range})` : ""}`);
}

function floorTile({floor}) {
  if (!known(floor?.score))
    return tile("floor", "Floor score", Absent, "Not measured");
  return tile("floor", "Floor score", [format.number(floor.score), meter(floor.score)],
              `The floor is ${format.ms(floor.time_ms)}${
                  floor.bound ? `, set by ${boundLabel(floor.bound)}` : ""}`,
              known(floor.reference_score) &&
                  `The reference scores ${format.number(floor.reference_score)}`);
}

function deviceTile({result: {device, emulation}, conditions}) {
  const line = (...parts) => parts.filter(Boolean).join(" · ");
  return tile(
      "device", "Device", clipped(device?.name || device?.kind || Absent, 60),
      line(device?.architecture && `sm_${device.architecture}`,
           device?.multiprocessors && plural(device.multiprocessors, "SM"),
           device?.memory_bytes && format.capacity(device.memory_bytes),
           device?.peak_bytes_per_second && format.bandwidth(device.peak_bytes_per_second),
           emulation && `Emulated, with warps of ${emulation.warp_width} lanes`),
      line(conditions?.clock_mhz && `${format.count(conditions.clock_mhz)}${
               conditions.max_clock_mhz ? ` of ${format.count(conditions.max_clock_mhz)}` : ""} MHz`,
           conditions?.idle_watts && `${format.watts(conditions.idle_watts)} idle`));
}

function renderVerdict(view) {
  const {result, conditions} = view;
  const warning = (title, text) => notice("warn", el("b", "", title), " ", text);
  return [
    el("div", "tiles", verdictTile(result), speedupTile(result), floorTile(view), deviceTile(view)),
    result.reason && notice("reason", clipped(result.reason, 1200)),
    conditions?.throttled?.length > 0 && warning(
        "Throttled.",
        clipped(`The clock was held down by: ${conditions.throttled.join(", ")}.`, 300)),
    conditions?.other_processes > 0 && warning(
        "Shared.", `${plural(conditions.other_processes, "other process", "other processes")
            } had the GPU open, which may add to times, counters and energy.`),
    result.timing?.contended && warning(
        "Contended.", "The GPU had other work between the timed calls."),
    ["floor", ...view.unplaced].map(view.whyNot),
  ];
}

const totalFigure = (model, name) => sum(model.kernels.map(kernel => kernel.figures.get(name)));

function countLaunches(model) {
  const isKernel = work => work.kind === "kernel";
  return model.timeline.length > 0
      ? model.timeline.filter(isKernel).length
      : sum((model.timing?.activities ?? []).filter(isKernel).map(work => work.count));
}

/// A total leaves out kernels that were not counted, and must say so.
function coverage(model, name) {
  const counted = model.kernels.filter(kernel => known(kernel.figures.get(name))).length;
  return counted < model.kernels.length && `${counted} of ${model.kernels.length} kernels`;
}

function renderComparison(view) {
  const {floor, models, result: {timing}} = view;
  const figure = (title, name, show, least) => ({
    title, show, least,
    of: model => totalFigure(model, name),
    note: model => coverage(model, name),
  });
  const measures = [
    {title: "Time", show: format.ms, least: floor?.time_ms,
     of: model => model.timing?.time_ms?.value,
     note: model => margin(model.timing.time_ms)},
    {title: "Kernel time", show: format.ms,
     of: model => model.timing?.kernel_time_ms ?? sum(model.timeline.map(work => work.time_ms))},
    {title: "Launches", show: format.count, of: countLaunches},
    figure("DRAM bytes", "dram_bytes", format.bytes, floor?.bytes),
    figure("FLOPs", "flops", format.flops, floor?.flops),
    {title: "Energy", show: format.joules, of: model => model.energy?.joules_per_call,
     note: model => known(model.energy.watts) && `at ${format.watts(model.energy.watts)}`},
    {title: "Peak memory", show: format.capacity, of: model => model.peakBytes},
  ].map(measure => ({...measure, values: models.map(measure.of)}));
  const reasons = ["counters", "energy", "memory"].map(view.whyNot);
  if (!measures.some(measure => measure.values.some(known)))
    return [notice("missing", "Neither model was timed."), reasons];

  const modelColumn = (model, index) => ({
    title: model.title, numeric: true,
    cell: ({values, show, note}) => [
      known(values[index]) && note?.(model) && el("small", "", note(model), " "),
      el("b", "", show(values[index]))],
  });
  const columns = [
    {title: "One call", cell: measure => measure.title},
    ...models.map(modelColumn),
    {title: "Ratio", numeric: true, hint: "The submission's over the reference's",
     cell: ({values}) => format.times(ratio(...values))},
    floor && {title: "Floor", numeric: true, class: "optional",
              hint: "What the problem takes, whoever solves it",
              cell: ({least, show}) => known(least) && show(least)},
    {title: modelLegend(models), class: "bars optional",
     cell: ({values}) => values.some(known) &&
         models.map((model, index) => meter(ratio(values[index], largest(values)), model.key))},
  ].filter(Boolean);
  const baseline = timing?.baseline !== "eager" &&
      timing?.baselines?.find(({name}) => name === timing.baseline);
  return [
    sortableTable(columns, measures).node,
    baseline && el("p", "caption", `The reference here is eager. The speedup is over ${
        baseline.name}, which takes ${format.ms(baseline.time_ms?.value)}.`),
    reasons,
  ];
}

const modelLegend = models =>
    el("span", "legend", models.map(model => el("span", `model ${model.key}`, model.title)));
