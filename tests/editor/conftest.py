from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import pytest
import pytest_asyncio
from kernel_driver import Kernel
from lsp_driver import Editor, started

# These need real editors; `make test-editors` names the folder.
collect_ignore = ["slow"]


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def shared_editor(tmp_path_factory: pytest.TempPathFactory) -> AsyncIterator[Editor]:
    async with started(tmp_path_factory.mktemp("server")) as editor:
        yield editor


@pytest.fixture
def editor(shared_editor: Editor) -> Iterator[Editor]:
    """One server for most tests, as in a day's work. Each test has files of its own."""
    shared_editor.client.messages.clear()
    yield shared_editor
    shared_editor.close_all()


@pytest.fixture(scope="session")
def shared_kernel(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kernel]:
    with Kernel.started(tmp_path_factory.mktemp("kernel")) as kernel:
        yield kernel


@pytest.fixture
def unloaded_kernel(shared_kernel: Kernel, tmp_path: Path) -> Kernel:
    """A kernel with no variables and no history, in the test's folder."""
    shared_kernel.reset(tmp_path)
    return shared_kernel


@pytest.fixture
def kernel(unloaded_kernel: Kernel) -> Kernel:
    assert unloaded_kernel.run("%load_ext leaklint").outputs == []
    return unloaded_kernel
