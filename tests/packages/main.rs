//! What users get: the archives of `scripts/package.sh`, and `cargo install`.

mod linux;
