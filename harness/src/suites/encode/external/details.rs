//! What a reply may have beside its string: the frame's offsets, and the key of an unboxing stub.

use super::clipped;
use crate::encoding::{Frame, Raised};
use crate::finding::{Blame, Finding, Rule};
use crate::model::{Signature, Target};
use crate::probe::Probe;
use crate::render::counted;
use crate::suites::encode::{Encoders, finding};

#[derive(Default)]
pub struct Details {
    pub offsets: Option<Vec<u64>>,
    pub unboxing_key: Option<String>,
}

/// How many right strings came without each detail.
#[derive(Default)]
pub struct Tally {
    without_offsets: u64,
    without_key: u64,
}

impl Details {
    /// `string` is the call's.
    pub fn wrong_offsets(
        &self,
        encoder: &str,
        probe: &Probe,
        string: &str,
        target: Target,
    ) -> Option<Finding> {
        let (theirs, signature) = (self.offsets.as_ref()?, &probe.call.signature);
        let ours = Frame::of(signature, target).ok()?.offsets();
        // Where the string describes another frame, the call has a collision, and neither frame is the wrong one.
        // A string's context reads as its first argument.
        let is_of_string =
            |raised: Raised| theirs.len() == ours.len() && raised.frame().offsets().ends_with(theirs);
        if *theirs == ours || Raised::parse(string, target).is_ok_and(is_of_string) {
            return None;
        }
        let (fault, blame) = match ours.iter().zip(theirs).position(|(ours, theirs)| ours != theirs) {
            Some(index) if ours.len() == theirs.len() => {
                let side = if theirs[index] < ours[index] { "early" } else { "late" };
                (format!("puts an argument too {side} in the frame"), Blame::value(index))
            }
            _ => ("does not give one offset for each declared parameter".to_owned(), Blame::ELSEWHERE),
        };
        let [ours, theirs] = [&ours, theirs].map(|offsets| clipped(&format!("{offsets:?}")));
        let message =
            format!("`{}` has the offsets {ours}, but `{encoder}` says {theirs}", probe.subject.name);
        let cause = format!("the encoder `{encoder}` {fault}");
        Some(Finding { blame: vec![blame], ..finding(probe, Rule::Encoder, message, cause) })
    }

    /// A key for a call that has no stub is ignored, since an encoder need not know which methods have one.
    pub fn wrong_key(&self, encoder: &str, probe: &Probe, encoders: &Encoders) -> Option<Finding> {
        let theirs = self.unboxing_key.as_ref()?;
        let answers = encoders.ask(&probe.call.signature.unboxing_stub()?);
        let ours = answers.majority()?.as_ref().ok().filter(|ours| *ours != theirs)?;
        let (name, theirs) = (&probe.subject.name, clipped(theirs));
        let message = format!("`{name}` has the unboxing key `{ours}`, but `{encoder}` says `{theirs}`");
        let cause = format!("the encoder `{encoder}` gives an unboxing stub another key");
        Some(Finding { blame: vec![Blame::ELSEWHERE], ..finding(probe, Rule::Encoder, message, cause) })
    }
}

impl Tally {
    pub fn count(&mut self, details: &Details, signature: &Signature) {
        self.without_offsets += u64::from(details.offsets.is_none());
        self.without_key += u64::from(details.unboxing_key.is_none() && signature.unboxing_stub().is_some());
    }

    pub fn remark(&self, encoder: &str) -> Option<String> {
        let lacking = [(self.without_offsets, "`offsets`"), (self.without_key, "`unboxing_key`")];
        let part = |(count, field)| (count > 0).then(|| format!("no {field} for {}", counted(count, "call")));
        let parts = Vec::from_iter(lacking.into_iter().filter_map(part));
        (!parts.is_empty()).then(|| {
            format!("the encoder `{encoder}` gave {}, so those were not compared", parts.join(" and "))
        })
    }
}
