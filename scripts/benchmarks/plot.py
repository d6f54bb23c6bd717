"""Query time by size."""

from matplotlib.figure import Figure


def plot(search, file):
    sizes = sorted(search, key=int)
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for name in search[sizes[0]]:
        axes.loglog(
            list(map(int, sizes)), [search[size][name]["query"]["p50"] for size in sizes], "o-", label=name
        )
    axes.set(xlabel="Units", ylabel="Median query (ms)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(file, dpi=110)
