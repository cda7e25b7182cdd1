//! Checks the import rules of `docs/architecture.md` against the source files.

use std::collections::BTreeMap;
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::{self, Visit};
use walkdir::WalkDir;

/// The top-level modules. Each may import only those after it.
const LAYERS: &[&str] = &[
    "cli", "report", "cluster", "contest", "author", "judge", "package", "builtin", "check",
    "program", "problem", "sandbox", "base",
];

/// The segments of a module's path, without `crate`.
type ModulePath = Vec<String>;

/// Collects every path that a file names outside its inline modules, which hold only tests.
#[derive(Default)]
struct PathCollector {
    paths: Vec<Vec<String>>,
    use_prefix: Vec<String>,
}

impl Visit<'_> for PathCollector {
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter();
        if segments.len() > 1 {
            (self.paths).push(segments.map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        let prefix_length = self.use_prefix.len();
        match tree {
            syn::UseTree::Path(syn::UsePath { ident, .. })
            | syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                self.use_prefix.push(ident.to_string());
            }
            syn::UseTree::Glob(_) | syn::UseTree::Group(_) => {}
        }
        match tree {
            syn::UseTree::Path(_) | syn::UseTree::Group(_) => visit::visit_use_tree(self, tree),
            _ => self.paths.push(self.use_prefix.clone()),
        }
        self.use_prefix.truncate(prefix_length);
    }
}

/// Returns the paths that each module file under `src` names.
fn read_modules() -> BTreeMap<ModulePath, Vec<Vec<String>>> {
    let mut modules = BTreeMap::new();
    for entry in WalkDir::new("src").min_depth(2) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let stem = path.with_extension("");
        let segments = stem.iter().skip(1).filter(|segment| *segment != "mod");
        let module = segments.map(|segment| segment.display().to_string());
        modules.insert(module.collect(), collect_paths(&path));
    }
    modules
}

fn collect_paths(file: &Path) -> Vec<Vec<String>> {
    let mut collector = PathCollector::default();
    collector.visit_file(&syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap());
    collector.paths
}

/// Returns each pair of a module file and another that it imports from.
fn list_imports() -> Vec<(String, String)> {
    let modules = read_modules();
    let mut imports = Vec::new();
    for (module, paths) in &modules {
        for path in paths {
            let mut target = module.clone();
            for segment in path {
                match segment.as_str() {
                    "crate" => target.clear(),
                    "super" => _ = target.pop(),
                    "self" => {}
                    name => target.push(name.into()),
                }
            }
            while !modules.contains_key(&target) && target.pop().is_some() {}
            if target != *module && !target.is_empty() {
                imports.push((module.join("::"), target.join("::")));
            }
        }
    }
    assert!(imports.len() > modules.len(), "the imports were not found");
    imports
}

#[test]
fn files_have_no_import_cycle() {
    let imports = list_imports();
    let edges = imports
        .iter()
        .map(|(from, to)| (from.as_str(), to.as_str()));
    let mut cycles = tarjan_scc(&DiGraphMap::<_, ()>::from_edges(edges));
    cycles.retain(|component| component.len() > 1);
    let cycles: Vec<_> = cycles.iter().map(|modules| modules.join(" ")).collect();
    assert!(cycles.is_empty(), "import cycles:\n{}", cycles.join("\n"));
}

#[test]
fn modules_import_only_lower_layers() {
    let get_layer_index = |module: &str| {
        let layer = module.split("::").next().unwrap();
        LAYERS.iter().position(|name| *name == layer).unwrap()
    };
    let mut upward_imports = list_imports();
    upward_imports.retain(|(from, to)| get_layer_index(to) < get_layer_index(from));
    assert_eq!(upward_imports, []);
}
