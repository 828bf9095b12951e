"""The manual's notebook runs from top to bottom."""

import nbclient
import nbformat
from harness import ROOT
from package import PackageTest


class Notebook(PackageTest):
    def test_it_runs_without_a_warning_and_chooses_a_machine(self):
        notebook = nbformat.read(ROOT / "docs/notebook.ipynb", as_version=4)
        client = nbclient.NotebookClient(notebook, timeout=600)
        # A socket file in the test's folder, in place of a port.
        client.km = client.create_kernel_manager()
        client.km.transport, client.km.ip = "ipc", str(self.folder / "kernel")
        client.execute()
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        self.assertEqual([output.text for output in outputs if "Warning" in output.get("text", "")], [])
        self.assertRegex("".join(output.get("text", "") for output in outputs), r"Choose \S+: ")
        self.assertIn("<html", (self.folder / "report.html").read_text())
