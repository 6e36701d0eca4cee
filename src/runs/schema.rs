//! The store's tables, in every format that has been released.

/// "mpck", so that another program's database is never taken for a store.
pub const APPLICATION_ID: i32 = 0x6d70_636b;

/// Step `n` takes a store from format `n` to `n + 1`. A released step never changes.
pub const MIGRATIONS: [&str; 3] = [
    "
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        workload TEXT NOT NULL,
        app TEXT,
        provider TEXT NOT NULL,
        instance_type TEXT NOT NULL,
        nodes INTEGER NOT NULL CHECK (nodes > 0),
        ranks INTEGER NOT NULL CHECK (ranks > 0),
        factors TEXT NOT NULL,
        seconds REAL CHECK (seconds > 0),
        status TEXT NOT NULL CHECK (status <> 'ok' OR seconds IS NOT NULL),
        work_size REAL CHECK (work_size > 0),
        fingerprint TEXT,
        details TEXT NOT NULL,
        source TEXT NOT NULL,
        line INTEGER NOT NULL,
        stored_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
    ) STRICT;
    CREATE INDEX runs_of_workload ON runs (workload);",
    "
    ALTER TABLE runs ADD COLUMN failure TEXT;
    ALTER TABLE runs ADD COLUMN probe_share REAL;
    ALTER TABLE runs ADD COLUMN origin TEXT;
    DROP INDEX runs_of_workload;
    CREATE UNIQUE INDEX runs_of_workload ON runs (workload, origin);
    CREATE TABLE launches (
        token TEXT PRIMARY KEY,
        workload TEXT NOT NULL,
        task TEXT NOT NULL,
        is_started INTEGER NOT NULL DEFAULT 0
    ) STRICT;",
    "
    CREATE TABLE clusters (
        id TEXT PRIMARY KEY,
        workload TEXT NOT NULL,
        record TEXT NOT NULL,
        is_open INTEGER NOT NULL
    ) STRICT;",
];
