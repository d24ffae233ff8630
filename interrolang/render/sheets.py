"""The tables of an answer, to take away."""

from collections.abc import Iterator, Sequence

from interrolang.blocks import Block, Chart, Grid, Sheet, Table


def shown_sheets(blocks: Sequence[Block]) -> Iterator[Sheet]:
    for block in blocks:
        if isinstance(block, Table):
            yield Sheet(block.header, block.rows.__iter__)
        elif isinstance(block, Grid):
            rows = [[name, *values] for name, values in zip(block.rows, block.values, strict=True)]
            yield Sheet([block.title, *block.columns], rows.__iter__)
        elif isinstance(block, Chart):
            yield Sheet([block.title, "value"], [(bar.label, bar.value) for bar in block.bars].__iter__)
