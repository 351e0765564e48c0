//! The shape of this crate: its floors, no import circle, and a contract on each public type.

// This test reads the source. It is the engine that may not touch files.
#![allow(clippy::disallowed_methods, clippy::disallowed_macros)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::Visit;
use syn::{Item, UseTree, Visibility};

/// A module's path from the crate's root.
type Module = Vec<String>;

struct Crate(BTreeMap<Module, syn::File>);

impl Crate {
    fn read() -> Self {
        let mut files = Self(BTreeMap::new());
        files.add(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
        files
    }

    fn add(&mut self, folder: &Path, module: &[String]) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            let own = if ["mod", "lib"].contains(&&*name) { module.to_vec() } else { [module, &[name]].concat() };
            if path.is_dir() {
                self.add(&path, &own);
            } else if path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs") {
                self.0.insert(own, syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap());
            }
        }
    }

    /// The file that defines what `path` names in the file `from`, through any re-exports. `None` for other crates.
    fn resolve(&self, from: &Module, path: &[String]) -> Option<Module> {
        let (mut module, mut rest) = (from.clone(), path);
        match rest.first()?.as_str() {
            "crate" => (module, rest) = (Vec::new(), &rest[1..]),
            "self" | "super" => {}
            child if self.0.contains_key(&[from, &[child.to_owned()][..]].concat()) => {}
            _ => return None,
        }
        for (index, name) in rest.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    let imported = uses(&self.0[&module], |_| true).into_iter().find(|path| path.last() == Some(name));
                    let target = imported.map(|path| [&path[..], &rest[index + 1..]].concat());
                    return target.map_or(Some(module.clone()), |path| self.resolve(&module, &path));
                }
            }
        }
        Some(module)
    }

    /// The files that each file takes something from. A re-export is no use of its own.
    fn imports(&self) -> BTreeMap<&Module, BTreeSet<Module>> {
        let imports = self.0.iter().map(|(module, file)| {
            let mut paths = Paths(uses(file, |visibility| matches!(visibility, Visibility::Inherited)));
            // A name that was imported as a module, such as `session`, is followed to the item that is called.
            let imported = paths.0.clone();
            file.items.iter().filter(|item| !is_test(item)).for_each(|item| paths.visit_item(item));
            let expand =
                |path: &Vec<String>| match imported.iter().find(|known| path.len() > 1 && known.last() == path.first())
                {
                    Some(known) => [&known[..], &path[1..]].concat(),
                    None => path.clone(),
                };
            let targets = paths.0.iter().filter_map(|path| self.resolve(module, &expand(path)));
            (module, targets.filter(|target| target != module).collect())
        });
        imports.collect()
    }
}

/// The paths of more than one segment in a file's code.
struct Paths(Vec<Vec<String>>);

impl Visit<'_> for Paths {
    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

fn is_test(item: &Item) -> bool {
    matches!(item, Item::Mod(module) if module.ident == "tests")
}

fn uses(file: &syn::File, wanted: impl Fn(&Visibility) -> bool) -> Vec<Vec<String>> {
    fn flatten(tree: &UseTree, start: &[String]) -> Vec<Vec<String>> {
        let with =
            |name: &syn::Ident| if name == "self" { start.to_vec() } else { [start, &[name.to_string()]].concat() };
        match tree {
            UseTree::Path(path) => flatten(&path.tree, &[start, &[path.ident.to_string()]].concat()),
            UseTree::Name(name) => vec![with(&name.ident)],
            UseTree::Rename(rename) => vec![with(&rename.ident)],
            UseTree::Glob(_) => vec![start.to_vec()],
            UseTree::Group(group) => group.items.iter().flat_map(|tree| flatten(tree, start)).collect(),
        }
    }
    let trees = file.items.iter().filter_map(|item| match item {
        Item::Use(item) if wanted(&item.vis) => Some(&item.tree),
        _ => None,
    });
    trees.flat_map(|tree| flatten(tree, &[])).collect()
}

/// The floor of each top-level module, from the list in `lib.rs`.
fn floors() -> BTreeMap<String, usize> {
    let floors = include_str!("../src/lib.rs").split("\n// Floor ").enumerate().flat_map(|(floor, text)| {
        let names =
            text.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
        names.map(move |name| (name.to_owned(), floor))
    });
    floors.collect()
}

#[test]
fn no_module_imports_from_a_floor_above_its_own() {
    let (files, floors) = (Crate::read(), floors());
    assert_eq!(BTreeSet::from_iter(floors.values().copied()), (1..=5).collect());
    let mut upward = Vec::new();
    for (module, targets) in files.imports().into_iter().filter(|(module, _)| !module.is_empty()) {
        let above = targets.into_iter().filter(|target| floors[&target[0]] > floors[&module[0]]);
        upward.extend(above.map(|target| format!("{} imports {}", module.join("::"), target.join("::"))));
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn no_file_and_no_top_level_module_is_part_of_an_import_circle() {
    let files = Crate::read();
    let by_file = files.imports();
    assert!(by_file[&vec!["agent".to_owned()]].contains(&vec!["conversation".to_owned(), "fold".to_owned()]));
    for depth in [usize::MAX, 1] {
        let name = |module: &Module| module.iter().take(depth).cloned().collect::<Vec<_>>().join("::");
        let arrows = by_file.iter().flat_map(|(from, targets)| targets.iter().map(|to| (name(from), name(to))));
        let mut arrows: BTreeSet<_> = arrows.filter(|(from, to)| from != to).collect();
        // An arrow that nothing leads to, or that leads no further, is on no circle. Those that are left all are.
        loop {
            let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = arrows.iter().cloned().unzip();
            if arrows.extract_if(.., |(from, to)| !ends.contains(from) || !starts.contains(to)).count() == 0 {
                break;
            }
        }
        assert!(
            arrows.is_empty(),
            "{:#?}",
            Vec::from_iter(arrows.iter().map(|(from, to)| format!("{from} imports {to}")))
        );
    }
}

#[test]
fn every_public_type_says_what_it_is() {
    let mut silent = Vec::new();
    for (module, file) in &Crate::read().0 {
        for item in &file.items {
            let (name, visibility, attributes) = match item {
                Item::Struct(item) => (&item.ident, &item.vis, &item.attrs),
                Item::Enum(item) => (&item.ident, &item.vis, &item.attrs),
                Item::Trait(item) => (&item.ident, &item.vis, &item.attrs),
                Item::Type(item) => (&item.ident, &item.vis, &item.attrs),
                _ => continue,
            };
            if !matches!(visibility, Visibility::Inherited) && !attributes.iter().any(|it| it.path().is_ident("doc")) {
                silent.push(format!("{}::{name}", module.join("::")));
            }
        }
    }
    assert!(silent.is_empty(), "{silent:#?}");
}
