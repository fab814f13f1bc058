import { setDefaultTimeout } from "bun:test";

// Tests start real processes. This bounds a hang; it measures nothing.
setDefaultTimeout(60_000);
