package prepare

// PageSize is the unit of WebAssembly memory.
const PageSize = 64 << 10

// MaxPages is one page short of all that 32 bits can address, since the engine
// keeps a memory's length in 32 bits.
const MaxPages = 1<<16 - 1

// A limit is the most of something that a module may have. docs/security.md lists them.
type limit struct {
	what string
	most uint64
}

var (
	limitSize         = limit{"bytes", 64 << 20}
	limitPinnedSize   = limit{"bytes", 128 << 20}
	limitRewritten    = limit{"bytes of code once it is metered", 256 << 20}
	limitTags         = limit{"exception tags", 10_000}
	limitClauses      = limit{"catch clauses in one try_table", 1_000}
	limitTypes        = limit{"function types", 10_000}
	limitValues       = limit{"parameters or results in one type", 128}
	limitImports      = limit{"imports", 1_000}
	limitExports      = limit{"exports", 20_000}
	limitName         = limit{"bytes in one name", 4096}
	limitFunctions    = limit{"functions", 200_000}
	limitFunctionSize = limit{"bytes in one function", 1 << 20}
	limitLocals       = limit{"locals in one function", 10_000}
	limitNesting      = limit{"nested blocks in one function", 10_000}
	limitComplexity   = limit{"units of complexity (branches and calls times variables) in one function", 8_000_000}
	limitGlobals      = limit{"globals and functions named by ref.func", 10_000}
	limitTables       = limit{"tables", 8}
	limitElements     = limit{"table elements", 250_000}
	limitSegments     = limit{"data segments", 1_000_000}
	limitKeptSegments = limit{"element segments, or data segments that code can name", 10_000}
)

func (l limit) check(n uint64) {
	if n > l.most {
		refuse("module is over a limit: it has %d %s, and the limit is %d", n, l.what, l.most)
	}
}
