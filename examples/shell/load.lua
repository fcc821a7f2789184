-- Bandwidth and latency in three patterns. Usage: [mpirun -n 4] ibscope shell load.lua [COUNT]

for _, pattern in ipairs { "pairs", "all_to_all", "incast" } do
  local rows = load_test {
    pattern = pattern,
    sizes = { 64, "16KiB" },
    depths = { 1, 8 },
    count = tonumber(arg[1] or 200),
  }
  for _, row in ipairs(rows) do
    assert(row.verified == row.messages)
  end
end
