//! The rules that join the functions and globals of a module.

use rustc_hash::FxHashMap;

use super::types::check_element;
use super::{Checked, Site, check_function, check_types, ensure};
use crate::analysis::Cfg;
use crate::{Function, Global, Module, Op, Result, Space, Type, ValueData};

/// A global or a function, by its position in the module.
pub enum Item {
    Global(usize),
    Function(usize, Site),
}

#[derive(Clone, Copy)]
enum Named<'m> {
    Global(&'m Global),
    Function(&'m Function),
}

#[derive(Default)]
struct Names<'m>(FxHashMap<&'m str, Named<'m>>);

pub fn check_module(module: &Module) -> Result<(), (Item, String)> {
    let mut names = Names::default();
    for (position, global) in module.globals.iter().enumerate() {
        check_global(global)
            .and_then(|()| names.define(&global.name, Named::Global(global)))
            .map_err(|message| (Item::Global(position), message))?;
    }
    for (position, func) in module.functions.iter().enumerate() {
        let defined = names.define(&func.name, Named::Function(func));
        defined
            .map_err(|message| (Site::Header, message))
            .and_then(|()| check_function(func))
            .map_err(|(site, message)| (Item::Function(position, site), message))?;
    }
    for (position, func) in module.functions.iter().enumerate() {
        for &inst in Cfg::new(func).order().iter().flat_map(|&block| &func[block].insts) {
            names
                .check_reference(func, &func[inst])
                .map_err(|message| (Item::Function(position, Site::Inst(inst)), message))?;
        }
    }
    Ok(())
}

fn check_global(global: &Global) -> Checked {
    check_element(global.element)?;
    let is_whole = global.bytes.len().is_multiple_of(global.element.bytes() as usize);
    ensure!(is_whole, "the global {:?} ends in part of an element", global.name);
    Ok(())
}

impl<'m> Names<'m> {
    fn define(&mut self, name: &'m str, named: Named<'m>) -> Checked {
        ensure!(self.0.insert(name, named).is_none(), "{name:?} is defined twice");
        Ok(())
    }

    fn callee(&self, func: &Function, call: &ValueData) -> Result<&'m Function, String> {
        let name = func.text(call.symbol());
        match self.0.get(name) {
            Some(Named::Function(callee)) => Ok(callee),
            _ => Err(format!("there is no function {name:?}")),
        }
    }

    fn check_reference(&self, func: &Function, data: &ValueData) -> Checked {
        match data.op {
            Op::Call => {
                let callee = self.callee(func, data)?;
                let params = callee.params().iter().map(|&param| callee.ty(param));
                check_types(func, "the call's arguments", &data.args, params)?;
                let fits = data.ty == Type::VOID || callee.results == [data.ty];
                ensure!(fits, "the callee returns {:?}, not {}", callee.results, data.ty);
            }
            Op::CallResult if func[data.args[0]].op == Op::Call => {
                let results = &self.callee(func, &func[data.args[0]])?.results;
                let fits = results.get(data.index()) == Some(&data.ty);
                ensure!(fits, "the callee returns {results:?}, so this result is no {}", data.ty);
            }
            Op::GlobalAddr => {
                let name = func.text(data.symbol());
                let space = match self.0.get(name) {
                    Some(Named::Global(global)) => global.space,
                    Some(Named::Function(_)) => Space::Global,
                    None => return Err(format!("there is no global or function {name:?}")),
                };
                let fits = data.ty == Type::ptr(space) || data.ty == Type::PTR;
                ensure!(fits, "{name:?} is in {} memory", space.name());
            }
            _ => {}
        }
        Ok(())
    }
}
