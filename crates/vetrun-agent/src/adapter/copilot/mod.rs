pub(super) use super::command::Plain as Copilot;
