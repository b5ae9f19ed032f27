// The table of kernels, and all that is known of each.

const kernelTag = kernel => el("span", `tag ${kernel.model.key}`, kernel.tag);

const panel = (title, ...content) => el("div", "panel", el("h4", "", title), content);
const gauge = (percent, kind) =>
    known(percent) && [meter(percent / 100, kind), el("span", "amount", format.percent(percent))];

function launchPanel({launch, launches, time_ms, bound}) {
  return panel("Launch", facts([
    ["Grid", formatSizes(launch.grid)],
    ["Block", formatSizes(launch.block)],
    ["Registers per thread", format.count(launch.registers)],
    ["Shared per block", format.capacity(launch.shared_bytes)],
    // CUPTI gives 0 even for a kernel that spills.
    ["Local per thread", format.capacity(launch.local_bytes || null)],
    ["Time per launch", format.ms(ratio(time_ms, launches))],
    ["Bound by", boundLabel(bound)],
  ]));
}

function occupancyPanel({theoretical_occupancy: most, figures}) {
  return (most || figures.has("occupancy_percent")) && panel("Occupancy", facts([
    ["Achieved", gauge(figures.get("occupancy_percent"))],
    ["Theoretical", gauge(most?.percent)],
    ["Limited by", most && spaced(most.limiter)],
    ["Blocks per SM", format.count(most?.blocks_per_multiprocessor)],
    ["Waves", format.number(most?.waves)],
  ]));
}

const stallOf = figure => /^stall_(.+)_percent$/.exec(figure)?.[1];
const stallLabel = reason => el("span", {title: Stalls.get(reason)}, clip(spaced(reason), 30));

function stallPanel({figures}) {
  const stalls = [...figures].filter(([name]) => stallOf(name)).sort((a, b) => b[1] - a[1]);
  return stalls.length > 0 && panel("Stalls, of a warp's time", facts(stalls.map(
      ([name, percent]) => [stallLabel(stallOf(name)), gauge(percent, "heat")])));
}

function figurePanels({figures}) {
  const rest = new Map([...figures].filter(([name]) => !stallOf(name) && name !== "occupancy_percent"));
  const value = name => name.endsWith("_percent") ? gauge(figures.get(name))
                                                  : formatFigure(name, figures.get(name));
  const groups = [...FigureGroups].map(([title, labels]) => [
    title,
    Object.entries(labels).filter(([name]) => rest.delete(name))
        // Most formats do no work in any one kernel.
        .filter(([name]) => !name.endsWith("_flops") || figures.get(name) !== 0)
        .map(([name, label]) => [label, value(name)]),
  ]);
  groups.push(["Other", [...rest.keys()].map(name => [clip(spaced(name), 40), value(name)])]);
  return groups.map(([title, pairs]) => pairs.length > 0 && panel(title, facts(pairs)));
}

function kernelDetail(view, kernel) {
  const metrics = [...mapOf(kernel.metrics)];
  return el(
      "div", "kernel",
      el("p", "signature", ownerLabel(ownerOf(kernel)), el("code", "", clipped(kernel.name, 1000))),
      el("div", "panels", launchPanel(kernel), occupancyPanel(kernel), stallPanel(kernel),
         figurePanels(kernel)),
      metrics.length > 0 && el(
          "details", "metrics",
          el("summary", "", plural(metrics.length, "raw metric"), muted(
              kernel.model.replayed ? ", from replays of the kernel" : ", from repeats of the call")),
          facts(metrics.map(([name, value]) => [el("code", "", clipped(name, 120)), format.exact(value)]))));
}

function renderKernels(view) {
  const {kernels} = view;
  if (kernels.length === 0)
    return view.nothing("kernels", "No kernel was traced on a GPU.");
  const number = (title, key, show, rest) => kernels.some(kernel => known(key(kernel))) &&
      {title, key, numeric: true, cell: kernel => show(key(kernel)), ...rest};
  const figure = (title, name, visibility, hint) => number(
      title, kernel => kernel.figures.get(name), value => formatFigure(name, value),
      {class: visibility, hint});
  const order = new Map(kernels.map((kernel, index) => [kernel, index]));
  const columns = [
    {title: "#", class: "handle", key: kernel => order.get(kernel), cell: kernelTag,
     hint: "S is the submission, and R the reference"},
    {title: "Kernel", class: "name", key: kernel => shortName(kernel.name),
     cell: kernel => el("code", "", shortName(kernel.name))},
    {title: "Owner", class: "spare", key: ownerOf, cell: kernel => ownerLabel(ownerOf(kernel))},
    number("Launches", kernel => kernel.launches, format.count, {class: "optional"}),
    number("Time", kernel => kernel.time_ms, format.ms),
    number("Share", kernel => kernel.share, null, {
      class: "optional", hint: "Of its model's time in kernels",
      cell: ({share, model}) => known(share) ? gauge(100 * share, model.key) : Absent}),
    kernels.some(kernel => kernel.bound) && {
      title: "Bound", class: "optional", key: kernel => kernel.bound,
      cell: kernel => kernel.bound ?? Absent},
    figure("Compute", "compute_percent", "spare", "The busiest unit of the multiprocessors, of its peak"),
    figure("DRAM", "dram_percent", "optional", "Of the peak bandwidth"),
    figure("Occupancy", "occupancy_percent", "spare", "Achieved"),
    figure("DRAM bytes", "dram_bytes", "spare"),
    figure("FLOPs", "flops", "spare"),
  ].filter(Boolean);
  // By share, so that a table that is cut short has the longest of both models.
  const rows = [...kernels].sort((a, b) => b.share - a.share);
  const table = sortableTable(columns, kernels.length > 24 ? rows : kernels, {
    detail: kernel => kernelDetail(view, kernel), opened: kernels[0], limit: 24});
  view.openKernel = table.reveal;
  return [table.node, el("p", "caption", "Times and counts are totals over a kernel's launches in one call."),
          view.whyNot("counters")];
}
