"""What the kernelspec runs.

On Windows, VS Code can interrupt a kernel only if the name of its module holds "ipykernel". Any
other it kills.
"""

from ipykernel.kernelapp import IPKernelApp

from .kernel import AntigravityKernel

if __name__ == "__main__":
    IPKernelApp.launch_instance(kernel_class=AntigravityKernel)
