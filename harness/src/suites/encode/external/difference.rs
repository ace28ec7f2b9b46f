//! How a wrong string differs from the right one, in words that fit every call with the same fault.

use std::iter;

/// The first difference, as a phrase to follow the encoder's name. `theirs` may be any text.
pub fn describe(ours: &str, theirs: &str) -> String {
    if !theirs.starts_with(char::is_alphabetic) || !theirs.chars().all(|it| it.is_ascii_alphanumeric()) {
        return "writes text that is not a signature string".to_owned();
    }
    let (ours, theirs) = (tokens(ours), tokens(theirs));
    let common = iter::zip(&ours, &theirs).take_while(|(ours, theirs)| ours == theirs).count();
    let place = if common == 0 { "a result" } else { "a parameter" };
    let (ours, theirs) = (&ours[common..], &theirs[common..]);
    match (ours.first().map(|it| kind(it)), theirs.first().map(|it| kind(it))) {
        (Some(right), _) if is_subsequence(theirs, ours) => format!("leaves out `{right}`"),
        (_, Some(wrong)) if is_subsequence(ours, theirs) => format!("adds `{wrong}`"),
        (Some(right), Some(wrong)) if right != wrong => {
            format!("writes `{wrong}` for {place} that is `{right}`")
        }
        _ => "gives a struct another size".to_owned(),
    }
}

/// Each letter with the digits after it.
fn tokens(string: &str) -> Vec<&str> {
    let starts: Vec<_> = string.match_indices(char::is_alphabetic).map(|(at, _)| at).collect();
    let ends = starts.iter().copied().skip(1).chain([string.len()]);
    iter::zip(&starts, ends).map(|(&start, end)| &string[start..end]).collect()
}

/// Sizes are left out, since they differ from call to call.
fn kind(token: &str) -> String {
    match token.split_at(1) {
        (_, "" | "2" | "4" | "8") if !token.starts_with(['S', 'A']) => token.to_owned(),
        (letter, "") => letter.to_owned(),
        (letter, _) => format!("{letter}<size>"),
    }
}

fn is_subsequence(part: &[&str], whole: &[&str]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|token| rest.any(|it| it == token))
}

#[cfg(test)]
#[rstest::rstest]
#[case("vlA32ip", "vlS32ip", "writes `S<size>` for a parameter that is `A<size>`")]
#[case("vA16A16A16", "vS16S16S16", "writes `S<size>` for a parameter that is `A<size>`")]
#[case("vl2i", "vlli", "writes `l` for a parameter that is `l2`")]
#[case("ff", "S4S4", "writes `S<size>` for a result that is `f`")]
#[case("S6S6", "S8S8", "gives a struct another size")]
#[case("vTi", "vi", "leaves out `T`")]
#[case("vip", "vi", "leaves out `p`")]
#[case("vi", "Mvi", "adds `M`")]
#[case("vi", "", "writes text that is not a signature string")]
#[case("vi", "vé", "writes text that is not a signature string")]
#[case("vi", "1vi", "writes text that is not a signature string")]
fn the_first_difference_is_named(#[case] ours: &str, #[case] theirs: &str, #[case] words: &str) {
    assert_eq!(describe(ours, theirs), words);
}
