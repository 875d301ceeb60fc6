"""The harness's own tools, as the gate and the model see them."""

from ...core.tools import Tool
from .commands import RunCommand, RunWorkflow
from .reading import FindByName, GrepSearch, ListDir, ViewFile
from .web import GenerateImage, ReadUrl, SearchWeb
from .writing import ReplaceFileContent, WriteToFile

HARNESS_TOOLS: tuple[Tool, ...] = (
    ViewFile(),
    ListDir(),
    FindByName(),
    GrepSearch(),
    WriteToFile(),
    ReplaceFileContent(),
    RunCommand(),
    ReadUrl(),
    SearchWeb(),
    GenerateImage(),
    RunWorkflow(),
)

# The SDK's names for them, which rules accept too.
SDK_NAMES = {
    "create_file": "write_to_file",
    "edit_file": "replace_file_content",
    "list_directory": "list_dir",
    "find_file": "find_by_name",
    "search_directory": "grep_search",
}
