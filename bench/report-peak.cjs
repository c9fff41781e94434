// getrusage would also count what the benchmark held when it forked us; Linux's VmHWM starts afresh.
process.on("exit", () => {
  const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  console.log(1024 * (/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS));
});
