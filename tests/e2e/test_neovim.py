"""Headless Neovim as git's editor, with the very configuration that the docs give."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs/editors.md"

# Types a few letters, waits for ghost text, accepts it with Tab, and saves.
TYPIST = """
local function when(ready, act)
  if ready() then act() else vim.defer_fn(function() when(ready, act) end, 50) end
end
local function ghost_text()
  local namespace = vim.api.nvim_get_namespaces()["nvim.lsp.inline_completion"]
  return #vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, {}) > 0
end
vim.defer_fn(function() vim.cmd("cquit") end, 90000)
when(function() return #vim.diagnostic.get(0) > 0 end, function()
  vim.fn.writefile(vim.split(vim.diagnostic.get(0)[1].message, "\\n"), "../diagnostic")
  vim.api.nvim_input("iClose idle c")
  vim.defer_fn(function()
    when(ghost_text, function()
      vim.api.nvim_input("<Tab>")
      vim.defer_fn(function() vim.api.nvim_input("<Esc>:wq<CR>") end, 500)
    end)
  end, 500)
end)
"""


def test_ghost_text_is_accepted_and_committed(project, tmp_path):
    (tmp_path / "init.lua").write_text(re.search(r"```lua\n(.*?)```", DOCS.read_text(), re.S)[1])
    (tmp_path / "typist.lua").write_text(TYPIST)
    project.git("reset", "-q")
    editor = f"nvim --headless -i NONE -u {tmp_path}/init.lua -S {tmp_path}/typist.lua"

    project.git("commit", "-a", env={"GIT_EDITOR": editor})

    assert project.git("log", "-1", "--format=%B").startswith("Close idle connections")
    assert (tmp_path / "diagnostic").read_text().startswith("Defect risk: ")
