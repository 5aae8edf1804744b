//! Internal to gridloom: the syntax side of `#[kernel]`, `#[device_fn]` and `#[derive(Element)]`.
