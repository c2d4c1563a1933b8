//! The static variables that a kernel may use, and whether it may ask about work-items.
//!
//! Both are part of its signature, which is needed before linking and must not depend on `--const`.
//! So this walks the bytecode of the methods that the kernel may call. A virtual call may reach
//! each class of which the kernel, a parameter or a static that it reads has an object.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::known_calls::is_of_a_runtime;
use super::{Changed, Declared, FieldUses};
use crate::jvm::class::{Class, Inst, Invoke, JavaType, MemberRef, MethodType, Parsed, decode};
use crate::jvm::classpath::is_jdk;
use crate::jvm::hierarchy::Method;
use crate::jvm::lambda::implementation;
use crate::jvm::translate::Blocks;
use crate::jvm::{ClassPath, intrinsics};

#[derive(Default)]
pub struct Reach {
    /// By the name of their class, and then as it declares them.
    pub variables: Vec<Variable>,
    /// Whether it may ask a `KernelContext` about work-items.
    pub uses_context: bool,
    /// Only [`live_reach`] looks for these.
    pub fields: FieldUses,
    methods: Vec<Declared>,
}

impl Reach {
    pub fn has_marked_loop(&self) -> bool {
        self.methods.iter().any(|Declared { class, member }| {
            class.code(*member).ok().flatten().is_some_and(|code| !code.parallel.is_empty())
        })
    }
}

pub struct Variable {
    pub field: Declared,
    pub change: Changed,
    /// Whether the kernel itself may assign it.
    pub is_assigned: bool,
}

/// A method to walk. Of an initialiser, only the objects that it makes matter.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Visit {
    method: Declared,
    is_initialising: bool,
}

/// A member as code names it, owned.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Named([String; 3]);

struct Walker<'a> {
    classes: &'a mut ClassPath,
    pending: Vec<Visit>,
    seen: FxHashSet<Visit>,
    variables: Vec<Variable>,
    uses_context: bool,
    fields: FieldUses,
    virtual_calls: FxHashSet<Named>,
    /// The classes that have objects.
    made: FxHashSet<String>,
    /// The name of each lambda's method, and its body.
    lambdas: FxHashSet<(String, Named)>,
    /// The classes whose constants may hold objects. Like `given`, they matter only for a virtual
    /// call.
    holders: Vec<Arc<Class>>,
    /// The classes of the objects that the kernel is given.
    given: Vec<String>,
}

/// Code that cannot be read is left for the linker to refuse, if the kernel does reach it.
pub fn reach(classes: &mut ClassPath, receiver: &Class, kernel: Declared) -> Reach {
    if is_self_contained(&kernel) {
        return Reach { methods: vec![kernel], ..Reach::default() };
    }
    let params = MethodType::parse(kernel.as_ref().descriptor).into_iter().flat_map(|ty| ty.params);
    let mut given = Vec::from_iter(params.filter_map(JavaType::class).map(str::to_owned));
    given.extend((!kernel.member.is_static()).then(|| receiver.name.clone()));
    walk_from(classes, kernel, given)
}

/// Like [`reach`], for arguments in a running JVM, whose objects are of the classes `given`.
pub fn live_reach(classes: &mut ClassPath, kernel: Declared, given: &[String]) -> Reach {
    walk_from(classes, kernel, given.to_vec())
}

fn walk_from(classes: &mut ClassPath, kernel: Declared, given: Vec<String>) -> Reach {
    let mut walker = Walker {
        classes,
        pending: Vec::new(),
        seen: FxHashSet::default(),
        variables: Vec::new(),
        uses_context: false,
        fields: FieldUses::default(),
        virtual_calls: FxHashSet::default(),
        made: FxHashSet::default(),
        lambdas: FxHashSet::default(),
        holders: Vec::new(),
        given: Vec::new(),
    };
    walker.visit(kernel, false);
    walker.walk_pending();
    if !walker.virtual_calls.is_empty() {
        walker.given.extend(given);
        while walker.dispatch() {
            walker.walk_pending();
        }
    }
    let mut variables = walker.variables;
    variables.sort_by_cached_key(|Variable { field, .. }| {
        (field.class.name.clone(), field.class.fields.iter().position(|&it| it == field.member))
    });
    let called = walker.seen.into_iter().filter(|visit| !visit.is_initialising);
    let methods = called.map(|visit| visit.method).collect();
    Reach { variables, uses_context: walker.uses_context, fields: walker.fields, methods }
}

/// Whether `member` is about work-items: part of a `KernelContext`, or of the API and given one.
/// An atomic addition is right in a parallel loop too.
fn needs_work_items(member: MemberRef) -> bool {
    match member.class {
        intrinsics::CONTEXT => !matches!(member.name, "<init>" | "atomicAdd"),
        class => {
            class.starts_with(intrinsics::API_PACKAGE)
                && member.descriptor.contains(intrinsics::CONTEXT)
        }
    }
}

/// Whether the kernel names no static, no method of the user's and no work-item. Many do not, and
/// this is quicker to see than to walk.
fn is_self_contained(kernel: &Declared) -> bool {
    const STATIC_FIELDS: RangeInclusive<u8> = 178..=179;
    const GET_FIELD: u8 = 180;
    const CALLS: RangeInclusive<u8> = 182..=186;
    let Ok(Some(code)) = kernel.class.bytecode(kernel.member) else { return true };
    // An operand may look like one of these opcodes too, which only costs the walk.
    code.windows(3).all(|bytes| {
        let named = || kernel.class.pool.member(u16::from_be_bytes([bytes[1], bytes[2]]));
        let is_built_in =
            |class: &str| class.starts_with(intrinsics::API_PACKAGE) || class == "java/lang/Math";
        if STATIC_FIELDS.contains(&bytes[0]) || CALLS.contains(&bytes[0]) {
            named().is_ok_and(|member| is_built_in(member.class) && !needs_work_items(member))
        } else {
            bytes[0] != GET_FIELD || !named().is_ok_and(needs_work_items)
        }
    })
}

impl Named {
    fn new(member: MemberRef) -> Self {
        Named([member.class, member.name, member.descriptor].map(str::to_owned))
    }

    fn as_ref(&self) -> MemberRef<'_> {
        let [class, name, descriptor] = &self.0;
        MemberRef { class, name, descriptor }
    }
}

impl Walker<'_> {
    fn visit(&mut self, method: Declared, is_initialising: bool) {
        let visit = Visit { method, is_initialising };
        if !is_of_a_runtime(&visit.method.class.name) && self.seen.insert(visit.clone()) {
            self.pending.push(visit);
        }
    }

    fn walk_pending(&mut self) {
        while let Some(visit) = self.pending.pop() {
            _ = self.walk(&visit);
        }
    }

    fn walk(&mut self, Visit { method, is_initialising }: &Visit) -> Parsed<()> {
        let (class, pool) = (&method.class, &method.class.pool);
        let Some(code) = class.bytecode(method.member)? else { return Ok(()) };
        let insts = decode(code)?;
        if self.classes.is_live() && method.as_ref().name == "<init>" {
            self.fields.note_constructor(&class.name);
        }
        // As in the translator, the code that builds an exception does not count, nor an `assert`.
        let throws = insts.iter().any(|(_, inst)| matches!(inst, Inst::Throw));
        let blocks = throws.then(|| Blocks::new(&insts)).transpose()?;
        let mut resumes_at = 0;
        for (position, &(pc, ref inst)) in insts.iter().enumerate() {
            let is_thrown = |it: &Blocks| it.list[it.at(pc + 1) - 1].throws_in.is_some();
            match *inst {
                _ if pc < resumes_at || blocks.as_ref().is_some_and(is_thrown) => {}
                Inst::GetStatic(index) if pool.member(index)?.name == "$assertionsDisabled" => {
                    let skip = insts.get(position + 1).and_then(|(_, next)| next.targets().first());
                    resumes_at = skip.copied().unwrap_or(0);
                }
                Inst::GetStatic(index) => {
                    self.use_static(pool.member(index)?, false, *is_initialising)
                }
                Inst::PutStatic(index) if !is_initialising => {
                    self.use_static(pool.member(index)?, true, false)
                }
                Inst::GetField(index) if !is_initialising => {
                    self.uses_context |= needs_work_items(pool.member(index)?);
                    self.use_field(pool.member(index)?, false);
                }
                Inst::PutField(index) if !is_initialising => {
                    self.use_field(pool.member(index)?, true)
                }
                Inst::Invoke(invoke, index) => {
                    self.call(invoke, pool.member(index)?, *is_initialising)
                }
                Inst::New(index) if !is_of_a_runtime(pool.class(index)?) => {
                    self.made.insert(pool.class(index)?.to_owned());
                }
                Inst::InvokeDynamic(index) => {
                    let site = class.call_site(index)?;
                    let body = implementation(class, &site);
                    self.lambdas.extend(body.map(|body| (site.name.to_owned(), Named::new(body))));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn use_field(&mut self, named: MemberRef, assigns: bool) {
        if self.classes.is_live()
            && !is_of_a_runtime(named.class)
            && let Ok(field) = self.classes.resolve_field(named)
        {
            self.fields.note(Declared::from(field).as_ref(), assigns);
        }
    }

    fn use_static(&mut self, named: MemberRef, assigns: bool, is_initialising: bool) {
        // The linker refuses a reference that is stored there.
        let Ok(ty) = JavaType::parse(named.descriptor) else { return };
        if assigns && !matches!(ty, JavaType::Primitive(_)) || is_of_a_runtime(named.class) {
            return;
        }
        let Ok(field) = self.classes.resolve_field(named).map(Declared::from) else { return };
        if let Some(known) = self.variables.iter_mut().find(|known| known.field == field) {
            known.is_assigned |= assigns;
        } else if let Some(change) =
            (!is_initialising).then(|| self.classes.change_of(&field)).flatten()
        {
            self.given.extend(ty.class().map(str::to_owned));
            self.variables.push(Variable { field, change, is_assigned: assigns });
        } else if named.descriptor.ends_with(';') {
            self.holders.push(field.class);
        }
    }

    fn call(&mut self, invoke: Invoke, method: MemberRef, is_initialising: bool) {
        self.uses_context |= !is_initialising && needs_work_items(method);
        let is_foreign = is_jdk(method.class) || is_of_a_runtime(method.class);
        if is_foreign
            && (invoke != Invoke::Virtual || method.class.starts_with(intrinsics::API_PACKAGE))
        {
            return;
        }
        match self.classes.resolve_method(method) {
            Ok(Method::Declared(class, member))
                if invoke != Invoke::Virtual || is_initialising || member.is_private() =>
            {
                self.visit((class, member).into(), is_initialising);
            }
            Ok(Method::Intrinsic(_)) => {}
            _ if invoke == Invoke::Virtual && !is_initialising => {
                self.virtual_calls.insert(Named::new(method));
            }
            _ => {}
        }
    }

    /// Visits what the virtual calls reach, and returns whether that may have found more.
    fn dispatch(&mut self) -> bool {
        let known = (self.virtual_calls.len(), self.made.len());
        for holder in std::mem::take(&mut self.holders) {
            if let Some(initialiser) = holder.method("<clinit>", "()V") {
                self.visit((holder, initialiser).into(), true);
            }
        }
        let mut given = FxHashSet::default();
        while let Some(name) = self.given.pop() {
            if !is_of_a_runtime(&name) && given.insert(name.clone()) {
                for owner in self.classes.ancestry(&name).unwrap_or_default().chain() {
                    let fields = owner.fields.iter().filter(|field| !field.is_static());
                    let types =
                        fields.flat_map(|&field| JavaType::parse(owner.descriptor_of(field)));
                    self.given.extend(types.filter_map(JavaType::class).map(str::to_owned));
                }
            }
        }
        self.made.extend(given);
        for call in self.virtual_calls.clone() {
            let call = call.as_ref();
            for class in self.made.clone() {
                if self.classes.descends(&class, call.class).unwrap_or(true) {
                    self.call(Invoke::Special, MemberRef { class: &class, ..call }, false);
                }
            }
            for (_, body) in self.lambdas.clone().iter().filter(|(name, _)| name == call.name) {
                self.call_lambda(body.as_ref());
            }
            // An interface's default method also runs on its lambdas.
            if !self.lambdas.is_empty() {
                self.call_default(call);
            }
        }
        !self.pending.is_empty() || known != (self.virtual_calls.len(), self.made.len())
    }

    fn call_lambda(&mut self, body: MemberRef) {
        if body.name == "<init>" {
            self.made.insert(body.class.to_owned());
        }
        // A method reference may be virtual too.
        self.call(Invoke::Special, body, false);
        self.call(Invoke::Virtual, body, false);
    }

    fn call_default(&mut self, call: MemberRef) {
        if let Ok(Method::Declared(class, member)) = self.classes.resolve_method(call)
            && class.is_interface()
        {
            self.visit((class, member).into(), false);
        }
    }
}
