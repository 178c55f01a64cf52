//! What a data graph pipeline says of its graph's tensors.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub is_specialized: bool,
    pub resources: Vec<GraphResource>,
    /// Each entry comes with its id.
    pub constants: Vec<(u32, Option<Tensor>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GraphResource {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
    pub tensor: Option<Tensor>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tensor {
    pub format: i32,
    pub dimensions: Vec<u64>,
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "tensor description: {} with the dimensions {:?}",
            super::format_name(self.format),
            self.dimensions
        )
    }
}
