import { afterAll, vi } from "vitest";

// The next test file runs in the same process.
afterAll(() => void vi.unstubAllEnvs().unstubAllGlobals().useRealTimers());
