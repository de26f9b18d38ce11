// Package interop holds only tests, in which other people's ACP SDKs complete a
// prompt turn with ours.
//
// Those of the TypeScript SDK need Node, and "npm ci" run in typescript/. That
// of the Python SDK needs "make -C examples bin/venv". They are skipped without,
// unless ACP_BENCH_NO_SKIP=1.
package interop
