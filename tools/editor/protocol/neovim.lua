-- Runs the manual's set-up in Neovim, and edits a model with it: nvim --clean -l neovim.lua PAGE MODEL
local page = table.concat(vim.fn.readfile(arg[1]), "\n")
assert(load(page:match("```lua\n(.-)```")))()

local function wait_for(what, holds)
  assert(vim.wait(30000, holds, 20), "there is no " .. what)
end

vim.cmd.edit(arg[2])
vim.api.nvim_buf_set_lines(0, 0, -1, false, { "source tank = 0 barg;", "part line = hose(tank, tnak);" })
wait_for("error", function()
  return vim.iter(vim.diagnostic.get(0)):any(function(error)
    return error.lnum == 1 and error.message:find("`hose` needs", 1, true) ~= nil
  end)
end)

vim.api.nvim_win_set_cursor(0, { 2, 13 })
vim.lsp.buf.definition()
wait_for("jump into the library", function()
  return vim.startswith(vim.api.nvim_get_current_line(), "component hose(")
end)
print("Neovim shows errors, and goes into the library.\n")
