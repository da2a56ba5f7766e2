//! Reads rows from opencode's SQLite file, which the agent may have replaced with anything.

use std::fs;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::adapter::Logs;

pub(super) const FILE: &str = ".local/share/opencode/opencode.db";

/// A small file whose pages point to each other can yield rows almost without end.
const MAX_ROWS: usize = 200_000;
const MAX_BYTES: usize = 256 << 20;

pub(super) struct Row {
    pub(super) id: String,
    pub(super) message: String,
    pub(super) session: String,
    pub(super) created: u64,
    /// JSON.
    pub(super) data: Vec<u8>,
}

/// Each is in order of creation.
pub(super) struct Tables {
    pub(super) messages: Vec<Row>,
    pub(super) parts: Vec<Row>,
}

pub(super) fn read(logs: &Logs) -> Option<Tables> {
    let folder = tempfile::tempdir().ok()?;
    let copy = folder.path().join("log.db");
    fs::write(&copy, logs.get(FILE)?).ok()?;
    // After a kill, nearly everything is still in here.
    if let Some(journal) = logs.get(&format!("{FILE}-wal")) {
        fs::write(folder.path().join("log.db-wal"), journal).ok()?;
    }
    let database = Connection::open_with_flags(copy, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    distrust(&database).ok()?;
    Some(Tables {
        messages: rows(&database, "message", "id")?,
        parts: rows(&database, "part", "message_id")?,
    })
}

fn distrust(database: &Connection) -> rusqlite::Result<()> {
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    database.pragma_update(None, "cell_size_check", true)
}

/// Reading a view, a virtual table or a generated column would run code from the file.
fn is_plain_table(database: &Connection, table: &str) -> rusqlite::Result<bool> {
    // `PRAGMA table_list` would be simpler, but it compiles every view in the file.
    let stored = "SELECT count(*) = 1 AND min(type = 'table' AND sql LIKE 'CREATE TABLE %')
                  FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE";
    let ungenerated = "SELECT count(*) = 0 FROM pragma_table_xinfo(?1) WHERE hidden";
    let holds = |query| database.query_row(query, [table], |row| row.get::<_, bool>(0));
    Ok(holds(stored)? && holds(ungenerated)?)
}

fn rows(database: &Connection, table: &str, message_column: &str) -> Option<Vec<Row>> {
    if !is_plain_table(database, table).ok()? {
        return None;
    }
    let query = format!(
        "SELECT id, {message_column}, session_id, time_created, CAST(data AS BLOB)
         FROM {table} NOT INDEXED"
    );
    let mut statement = database.prepare(&query).ok()?;
    let found = statement.query_map([], |row| {
        let (id, message, session, created, data) = row.try_into()?;
        Ok(Row { id, message, session, created, data })
    });
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for row in found.ok()? {
        let row = row.ok()?;
        bytes += row.id.len() + row.message.len() + row.session.len() + row.data.len();
        if bytes > MAX_BYTES || rows.len() == MAX_ROWS {
            return None;
        }
        rows.push(row);
    }
    rows.sort_by(|a, b| (a.created, &a.id).cmp(&(b.created, &b.id)));
    Some(rows)
}
