//! Durable publication, and the content-addressed cache of datasets. Internal to vetrun.
