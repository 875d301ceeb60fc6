"""A cell's magics as plain Python."""


def without_magics(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager  # a plain script never gets here

    return str(TransformerManager().transform_cell(source))
