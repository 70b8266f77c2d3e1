-- Types a leak into the open file, prints what Neovim then shows as JSON, and applies a quick fix.

local function wait_for(count)
  local function shown()
    return #vim.diagnostic.get(0) == count
  end
  assert(vim.wait(60000, shown, 50), "the number of diagnostics did not become " .. count)
end

local function main()
  if vim.fn.has("nvim-0.11") == 1 then
    dofile("documented.lua")
    vim.cmd("edit train.py")
  else
    vim.cmd("edit train.py")
    local client = vim.lsp.start_client({ name = "leaklint", cmd = { "leaklint", "server" } })
    vim.lsp.buf_attach_client(0, client)
  end
  wait_for(1)

  vim.cmd([[execute "normal! 7Go'🍷'; X = StandardScaler().fit_transform(X)\<Esc>"]])
  wait_for(2)
  local shown = {}
  for _, d in ipairs(vim.diagnostic.get(0)) do
    table.insert(shown, vim.api.nvim_buf_get_text(0, d.lnum, d.col, d.end_lnum, d.end_col, {})[1])
  end

  vim.ui.select = function(items, _, choose)
    choose(items[#items])
  end
  vim.lsp.buf.code_action()
  wait_for(1)
  vim.cmd("silent write")
  io.stdout:write(vim.fn.json_encode(shown))
end

local ok, problem = pcall(main)
if not ok then
  io.stderr:write(problem)
end
vim.cmd(ok and "qall!" or "cquit")
