//! The cooperative matrices and vectors that a GPU lists.

use serde::{Deserialize, Serialize};

/// A `VkCooperativeMatrixPropertiesKHR`, or one of its two NV relatives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatrixSupport {
    /// M, N and K.
    pub sizes: [u32; 3],
    /// The `VkComponentTypeKHR` of A, B, C and the result.
    pub types: [i32; 4],
    pub saturates: bool,
    pub scope: u32,
    /// Only flexible sizes with workgroup scope state the invocations of a workgroup.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_invocations: Option<u32>,
}

/// A `VkCooperativeVectorPropertiesNV`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VectorSupport {
    /// The `VkComponentTypeKHR` of the input, those that the input, the matrix and the bias are taken as, and the result's.
    pub types: [i32; 5],
    pub transposes: bool,
}
