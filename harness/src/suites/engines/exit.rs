//! The control constructs that results leave by, each as the body of a function.
//!
//! Every body returns the live values, then the results. A path that must not be taken traps or gives decoys.
//!
//! | In a body | Stands for |
//! |---|---|
//! | `LIVE`, `DROPPED` | pushing those operands; `DROPPED_LOW` and `DROPPED_HIGH` are its halves |
//! | `CALL` | pushing the results |
//! | `DECOYS` | pushing other values of their types |
//! | `TYPES`, `ALL_TYPES` | the types of the results, and those of the whole function |
//!
//! Conditions are mutable globals, so that no compiler can fold a branch away.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    #[default]
    End,
    Block,
    BlockParameters,
    Loop,
    LoopBackEdge,
    Then,
    Else,
    MissingElse,
    Return,
    Br,
    BrToFunction,
    BrIf,
    BrIfToFunction,
    BrIfNotTaken,
    BrTableOuter,
    BrTableInner,
    BrTableDefault,
    BrTableToFunction,
}

impl Exit {
    pub const ALL: [Exit; 18] = [
        Exit::End,
        Exit::Block,
        Exit::BlockParameters,
        Exit::Loop,
        Exit::LoopBackEdge,
        Exit::Then,
        Exit::Else,
        Exit::MissingElse,
        Exit::Return,
        Exit::Br,
        Exit::BrToFunction,
        Exit::BrIf,
        Exit::BrIfToFunction,
        Exit::BrIfNotTaken,
        Exit::BrTableOuter,
        Exit::BrTableInner,
        Exit::BrTableDefault,
        Exit::BrTableToFunction,
    ];

    pub fn words(self) -> &'static str {
        match self {
            Exit::End => "",
            Exit::Block => "out of a block",
            Exit::BlockParameters => "through a block",
            Exit::Loop => "out of a loop",
            Exit::LoopBackEdge => "around a loop",
            Exit::Then => "out of if",
            Exit::Else => "out of else",
            Exit::MissingElse => "past if with no else",
            Exit::Return => "by return",
            Exit::Br => "by br",
            Exit::BrToFunction => "by br to the function",
            Exit::BrIf => "by br_if",
            Exit::BrIfToFunction => "by br_if to the function",
            Exit::BrIfNotTaken => "past br_if",
            Exit::BrTableOuter => "by br_table to an outer block",
            Exit::BrTableInner => "by br_table to an inner block",
            Exit::BrTableDefault => "by br_table to its default",
            Exit::BrTableToFunction => "by br_table to the function",
        }
    }

    /// Its lines, with `; ` between them.
    pub fn body(self) -> &'static str {
        match self {
            Exit::End => "LIVE; CALL",
            Exit::Block => "LIVE; block (result TYPES); CALL; end",
            Exit::BlockParameters => "LIVE; CALL; block (param TYPES) (result TYPES); end",
            Exit::Loop => "LIVE; loop (result TYPES); CALL; end",
            Exit::LoopBackEdge => {
                "LIVE; block $done (result TYPES); DECOYS; loop $next (param TYPES); \
                 (br_if $done (local.get $again)); (local.set $again (global.get $one)); \
                 DROPPED; CALL; br $next; end; unreachable; end"
            }
            Exit::Then => "LIVE; global.get $one; if (result TYPES); CALL; else; DECOYS; end",
            Exit::Else => "LIVE; global.get $zero; if (result TYPES); DECOYS; else; CALL; end",
            Exit::MissingElse => {
                "LIVE; CALL; global.get $zero; if (param TYPES) (result TYPES); DECOYS; br 0; end"
            }
            Exit::Return => "DROPPED; LIVE; CALL; return",
            Exit::Br => "LIVE; block (result TYPES); DROPPED; CALL; br 0; end",
            Exit::BrToFunction => "DROPPED_LOW; block; DROPPED_HIGH; LIVE; CALL; br 1; end; unreachable",
            Exit::BrIf => {
                "LIVE; block (result TYPES); DROPPED; CALL; (br_if 0 (global.get $one)); unreachable; end"
            }
            Exit::BrIfToFunction => "DROPPED; LIVE; CALL; (br_if 0 (global.get $one)); unreachable",
            Exit::BrIfNotTaken => {
                "block (result TYPES); DROPPED; LIVE; CALL; (br_if 0 (global.get $zero)); return; end; \
                 unreachable"
            }
            Exit::BrTableOuter => {
                "LIVE; block $outer (result TYPES); DROPPED_LOW; block $inner (result TYPES); DROPPED_HIGH; \
                 CALL; (br_table $inner $outer $inner (global.get $one)); end; unreachable; end"
            }
            Exit::BrTableInner => {
                "block $outer (result TYPES); DROPPED_LOW; LIVE; block $inner (result TYPES); DROPPED_HIGH; \
                 CALL; (br_table $outer $inner $outer (global.get $one)); end; return; end; unreachable"
            }
            Exit::BrTableDefault => {
                "LIVE; block $outer (result TYPES); DROPPED_LOW; block $inner (result TYPES); DROPPED_HIGH; \
                 CALL; (br_table $inner $outer (global.get $one)); end; unreachable; end"
            }
            Exit::BrTableToFunction => {
                "DROPPED_LOW; block $inner (result ALL_TYPES); DROPPED_HIGH; LIVE; CALL; \
                 (br_table $inner 1 $inner (global.get $one)); end; unreachable"
            }
        }
    }

    pub fn drops(self) -> bool {
        self.body().contains("DROPPED")
    }

    /// The exits that this one builds on. Trying any other could turn one fault into another.
    pub fn simpler(self) -> &'static [Exit] {
        match self {
            Exit::End => &[],
            Exit::Block | Exit::Return => &[Exit::End],
            Exit::BlockParameters | Exit::Loop | Exit::Then => &[Exit::End, Exit::Block],
            Exit::Else | Exit::MissingElse => &[Exit::End, Exit::Block, Exit::Then],
            Exit::Br | Exit::BrToFunction => &[Exit::End, Exit::Block, Exit::Return],
            Exit::LoopBackEdge | Exit::BrIf | Exit::BrTableOuter => &[Exit::End, Exit::Return, Exit::Br],
            Exit::BrIfToFunction | Exit::BrIfNotTaken => &[Exit::End, Exit::Return, Exit::Br, Exit::BrIf],
            Exit::BrTableInner | Exit::BrTableDefault | Exit::BrTableToFunction => {
                &[Exit::End, Exit::Return, Exit::Br, Exit::BrTableOuter]
            }
        }
    }
}
