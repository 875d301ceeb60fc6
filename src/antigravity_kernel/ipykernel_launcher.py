"""What the kernelspec runs.

On Windows, VS Code can interrupt a kernel only if the name of its module holds "ipykernel". Any
other it kills.
"""

from .system.garbage import few_collections

if __name__ == "__main__":
    with few_collections():
        from ipykernel.kernelapp import IPKernelApp

        from .kernel import AntigravityKernel

    IPKernelApp.launch_instance(kernel_class=AntigravityKernel)
