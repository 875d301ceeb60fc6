"""Make `%load_ext antigravity` load this extension, while `import antigravity` stays a joke.

The standard library's module of that name shadows site-packages, so only an import hook can
claim it. A `.pth` file runs this in every interpreter: it imports nothing that is not loaded.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType


class _Alias:
    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> "ModuleSpec | None":
        if name != "antigravity":
            return None
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__") != "IPython.core.extensions":
            frame = frame.f_back
        if frame is None:
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: "ModuleSpec") -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        from antigravity_kernel import load_ipython_extension

        # IPython 7 looks at where an extension came from.
        vars(module).update(load_ipython_extension=load_ipython_extension, __file__=__file__)


sys.meta_path.insert(0, _Alias())
