"""Installs the Ascend Docker Runtime's files, as an operator's pod does, and edits no engine configuration."""

from ascend import node, runtime_installer

node.record("install_runtime", [])
runtime_installer.copy_files(runtime_installer.DEFAULT_HOME)
