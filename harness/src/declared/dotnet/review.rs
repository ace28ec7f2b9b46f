//! Puts findings into a C# developer's terms: which method is wrong, and what would be right.

use std::collections::HashMap;

use super::{PInvokes, suggest};
use crate::declared::front_end::Counterpart;
use crate::finding::{Finding, Kind};

impl PInvokes<'_> {
    pub(super) fn suggest_fixes(&self, counterparts: &[Counterpart], findings: &mut [Finding]) {
        let (mut layouts, mut by_item) = (self.layouts(), HashMap::<_, Vec<_>>::new());
        // A finding between clang and itself is no fault of the declaration.
        for finding in findings.iter_mut().filter(|it| it.tools.contains(&self.toolchain.tool)) {
            by_item.entry(self.item_of(finding)).or_default().push(finding);
        }
        for counterpart in counterparts {
            let Some(findings) = by_item.remove(&Some(counterpart.item)) else { continue };
            let method = &self.methods[counterpart.item];
            let fix = suggest::fix(&mut layouts, method, counterpart, !self.assembly.disables_marshalling);
            for finding in findings {
                // Findings that share a cause are shown as one, which would hide all but one suggestion.
                if fix.changes_method {
                    finding.cause = format!("in `{method}`, {}", finding.cause);
                }
                finding.notes.extend(fix.text.clone());
            }
        }
    }

    /// Warnings on declarations that the runtime fails to call.
    pub(super) fn runtime_faults(&self, counterparts: &[Counterpart]) -> Vec<Finding> {
        let (mut layouts, tool) = (self.layouts(), &self.toolchain.tool);
        let warning = |Counterpart { item, declared, .. }: &Counterpart| {
            let cause = layouts.native_call(&self.methods[*item]).ok()?.runtime_fault(self.runtime)?;
            let message = format!("`{}` meets a bug in the runtime", declared.name);
            Some(Finding {
                cause,
                location: self.items[*item].location.clone(),
                tools: vec![tool.clone()],
                ..Finding::new(&declared.name, Kind::Warning, message)
            })
        };
        counterparts.iter().filter_map(warning).collect()
    }

    pub(super) fn name_method(&self, finding: &mut Finding) {
        let Some(method) = self.item_of(finding).map(|item| &self.methods[item]) else { return };
        let subject = format!("`{}`", finding.subject);
        if finding.kind == Kind::Rejected && finding.tools == [self.toolchain.tool.clone()] {
            finding.message = format!("{subject} throws when it is called on {}", self.toolchain.tool);
        }
        finding.message = finding.message.replacen(&subject, &format!("{subject} (`{method}`)"), 1);
        if let Some((_, label)) = finding.related.as_mut().filter(|_| method.source_name() != method.name) {
            "as `LibraryImport` passes it".clone_into(label);
        }
    }
}
