//! The users of each value, which are found when they are first asked for.

use crate::nodes::{NONE, Node, Nodes};
use crate::{Module, Value};

pub struct Users {
    /// Where the users of each node start, and where the last one's end.
    starts: Vec<u32>,
    /// The function and the number of each.
    users: Vec<[u32; 2]>,
}

impl Users {
    /// Of the nodes of `used`, among those of `users`.
    fn find<'m>(used: &Nodes, users: impl Iterator<Item = &'m Nodes> + Clone) -> Self {
        let mut starts = vec![0u32; used.all.len() + 2];
        each_use(used, users.clone(), |position, _| starts[position + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Filling moves each start on to the next one's place.
        let mut all = vec![[0; 2]; total as usize];
        each_use(used, users, |position, user| {
            let next = &mut starts[position + 1];
            all[*next as usize] = [user.function, user.number];
            *next += 1;
        });
        Users { starts, users: all }
    }
}

fn each_use<'m>(
    used: &Nodes,
    users: impl Iterator<Item = &'m Nodes>,
    mut visit: impl FnMut(usize, &Node),
) {
    for nodes in users {
        for user in &nodes.all {
            for operand in nodes.operands(user) {
                let position = operand.wrapping_sub(used.first) as usize;
                if position < used.all.len() {
                    visit(position, user);
                }
            }
        }
    }
}

impl Module {
    fn users_of_globals(&self) -> Users {
        let bodies = (0..self.bodies.len() as u32).filter_map(|it| self.body(it).as_ref().ok());
        Users::find(&self.nodes, bodies.map(|body| &body.nodes).chain([&self.nodes]))
    }
}

impl<'m> Value<'m> {
    /// The user of each use. For a value outside any function this reads every body, and passes over
    /// those that cannot be read.
    #[inline]
    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        let (module, nodes) = (self.module, self.nodes());
        let Users { starts, users } = nodes.users.get_or_init(|| match self.node.function {
            NONE => module.users_of_globals(),
            _ => Users::find(nodes, std::iter::once(nodes)),
        });
        let position = (self.node.number - nodes.first) as usize;
        let users = &users[starts[position] as usize..starts[position + 1] as usize];
        users.iter().map(move |&[function, number]| module.value(module.nodes_of(function), number))
    }
}
