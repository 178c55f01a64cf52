//! The registry's conditions, such as `VK_VERSION_1_3,VK_KHR_a+VK_KHR_b`.

use spvguard_calls::device::ApiVersion;

/// A `+` is "and" and a comma is "or". They bind alike, from the left.
pub fn holds(condition: &str, version: ApiVersion, has_extension: &dyn Fn(&str) -> bool) -> bool {
    let mut depth = 0;
    let last_operator = condition.rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0 && matches!(letter, '+' | ',')
    });
    let part = |part| holds(part, version, has_extension);
    match last_operator.map(|at| condition.split_at(at)) {
        Some((left, right)) if right.starts_with('+') => part(left) && part(&right[1..]),
        Some((left, right)) => part(left) || part(&right[1..]),
        None if condition.starts_with('(') => part(&condition[1..condition.len() - 1]),
        None => match condition.strip_prefix("VK_VERSION_") {
            Some(number) => number.replace('_', ".").parse().is_ok_and(|it: ApiVersion| it <= version),
            // A feature has `::` in its name. Features are checked by themselves.
            None => condition.contains("::") || has_extension(condition),
        },
    }
}

/// The versions and extensions that it names, each once.
pub fn names(condition: &str) -> impl Iterator<Item = &str> {
    let mut seen = std::collections::HashSet::new();
    condition.split(['+', ',', '(', ')']).filter(move |it| it.starts_with("VK_") && seen.insert(*it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_from_the_left_unless_brackets_say_otherwise() {
        let holds = |condition| holds(condition, ApiVersion::new(1, 2), &|name| name == "VK_yes");
        assert!(holds("VK_no+VK_no,VK_yes") && holds("VK_yes,(VK_yes+VK_no)") && holds("((VK_VERSION_1_2))"));
        assert!(
            !holds("VK_yes,VK_yes+VK_no") && !holds("VK_VERSION_1_3") && !holds("(VK_yes)+(VK_no,VK_no)")
        );
    }
}
