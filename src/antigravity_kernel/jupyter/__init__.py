"""All that leans on the insides of ipykernel, IPython and ipywidgets."""
