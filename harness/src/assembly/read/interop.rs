//! What attributes and code add to the tables' P/Invokes: exports, platforms, and the methods of `LibraryImport`.

use std::sync::Arc;

use super::Reader;
use super::attributes::Attribute;
use super::code::{self, Instruction};
use super::image::Image;
use super::instances::GenericMethods;
use super::schema::Table;
use super::tables::{Row, Token};
use crate::assembly::{Assembly, LibraryImport, Method, Platform, framework};
use crate::model::limits::MAX_NESTING;
use crate::model::{Result, bail};

// Flags, from II.23.1.
const METHOD_ACCESS: u32 = 0x7;
const METHOD_CODE_TYPE: u32 = 0x3;

/// Any number of methods may share one body. All code together may be this many times the size of the file.
const MAX_SHARING: usize = 4;

impl<'a> Reader<'a> {
    pub(super) fn add_interop(
        &mut self,
        assembly: &mut Assembly,
        image: &Image<'a>,
        size: usize,
        generic: GenericMethods,
    ) -> Result<()> {
        let body = |row: Row<'a>| {
            let address =
                Some(row.number(0)).filter(|&it| it != 0 && row.number(1) & METHOD_CODE_TYPE == 0)?;
            Some((row.token.number(), image.at(address, "").and_then(code::of_body).ok()?))
        };
        let bodies = Vec::from_iter(self.metadata.rows(Table::MethodDef).filter_map(body));
        if bodies.iter().map(|(_, code)| code.len()).sum::<usize>() > size.saturating_mul(MAX_SHARING) {
            bail!("it has code of over {MAX_SHARING} times its size, which is past the limit");
        }
        for index in 0..assembly.methods.len() {
            let own = assembly.methods[index].clone();
            if self.attributes.has(Token::of_method(&own), Attribute::LibraryImport) {
                let code =
                    bodies.binary_search_by_key(&own.token, |(token, _)| *token).map(|at| bodies[at].1);
                self.add_library_import(assembly, own, code.unwrap_or_default())?;
            }
        }
        // It passes delegates to no user's library, and is large.
        if *assembly.name != *framework::CORE_LIBRARY {
            assembly.delegates = self.delegates(assembly, &bodies, generic)?;
        }
        Ok(())
    }

    /// The generator makes the method itself a P/Invoke, or else gives it code that calls one.
    fn add_library_import(&self, assembly: &mut Assembly, own: Arc<Method>, code: &[u8]) -> Result<()> {
        let is_stub = |it: &&Arc<Method>| it.is_generated() && it.params.len() == own.params.len();
        let stub = code::instructions(code).find_map(|(_, instruction)| match instruction {
            Instruction::Call(callee) => Some(assembly.method(callee).filter(is_stub)?.token),
            _ => None,
        });
        let access = match self.metadata.row(Token::of_method(&own))?.number(2) & METHOD_ACCESS {
            2 => "private protected",
            3 => "internal",
            4 => "protected",
            5 => "protected internal",
            6 => "public",
            _ => "private",
        };
        if let Ok(index) = assembly.methods.binary_search_by_key(&stub.unwrap_or(own.token), |it| it.token)
            && let Method { import: Some(import), absent_from, .. } =
                Arc::make_mut(&mut assembly.methods[index])
        {
            absent_from.clone_from(&own.absent_from);
            import.char_set = self.attributes.library_import_char_set(Token::of_method(&own))?;
            import.library_import = Some(LibraryImport { access, caller: stub.map(|_| own) });
        }
        Ok(())
    }

    /// The innermost attribute that decides wins: the method's, an enclosing type's, or the assembly's.
    pub(super) fn absent_from(&self, method: Token, owner: Token) -> Result<Vec<Platform>> {
        let mut platforms = Vec::new();
        if ![Attribute::LibraryImport, Attribute::UnmanagedCallersOnly]
            .iter()
            .any(|&it| self.attributes.has(method, it))
            && !self.details.contains_key(&(Table::ImplMap, method))
        {
            return Ok(platforms);
        }
        for platform in Platform::ALL {
            let types = std::iter::successors(Some(owner), |&ty| self.names.enclosing(ty)).take(MAX_NESTING);
            let scopes = [method].into_iter().chain(types).chain([Token(Table::Assembly, 1)]);
            let mut verdicts = scopes.filter_map(|scope| self.supports(scope, platform).transpose());
            if verdicts.next().transpose()? == Some(false) {
                platforms.push(platform);
            }
        }
        Ok(platforms)
    }

    /// `None` if the attributes of this scope leave it open.
    fn supports(&self, scope: Token, platform: Platform) -> Result<Option<bool>> {
        let supported = self.attributes.first_strings(scope, Attribute::SupportedOSPlatform)?;
        let unsupported = self.attributes.first_strings(scope, Attribute::UnsupportedOSPlatform)?;
        self.metadata.charge(supported.len() + unsupported.len())?;
        let is_in = |names: &[&str]| names.iter().any(|name| platform.is_named_by(name));
        Ok(if is_in(&unsupported) { Some(false) } else { (!supported.is_empty()).then(|| is_in(&supported)) })
    }
}
