//! Which create infos of a failed call the driver has really refused.

use crate::Handle;

/// What a null handle in the place of one create info can mean.
#[derive(Clone, Copy, Default)]
pub struct OnFailure {
    /// If this one fails, the driver need not try those after it.
    pub ends_the_call: bool,
    /// It may have failed only for not being in a cache.
    pub may_need_compiling: bool,
    /// A shader object that fails together with the other linked ones.
    pub is_linked: bool,
}

/// The places whose null handle says nothing against their shaders.
pub fn excused(items: &[OnFailure], handles: &[Handle]) -> Vec<u32> {
    let is_null = |index: &usize| handles.get(*index) == Some(&0);
    let last_tried = (0..items.len()).filter(is_null).find(|index| items[*index].ends_the_call);
    let was_tried = |index: &usize| {
        last_tried.is_none_or(|last| *index <= last || items[last].is_linked && items[*index].is_linked)
    };
    let is_certain = |index: &usize| was_tried(index) && !items[*index].may_need_compiling;
    let has_certain = (0..items.len()).filter(is_null).any(|index| is_certain(&index));
    let is_excused = |index: &usize| if has_certain { !is_certain(index) } else { !was_tried(index) };
    (0..items.len()).filter(is_null).filter(is_excused).map(|index| index as u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_shader_object_without_a_handle_is_blamed_with_those_linked_to_it() {
        let [single, linked] = [false, true].map(|is_linked| OnFailure {
            ends_the_call: true,
            is_linked,
            ..OnFailure::default()
        });
        assert_eq!(excused(&[single; 4], &[7, 0, 0, 0]), [2, 3]);
        assert_eq!(excused(&[linked, single, linked], &[0; 3]), [1]);
    }
}
