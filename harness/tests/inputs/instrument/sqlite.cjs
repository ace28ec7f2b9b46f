// Runs some SQL with sql.js. Its functions in JavaScript are slots that the host adds, frees and uses again.
const [, , folder, module_] = process.argv;
require(`${folder}/sql-wasm.js`)({ wasmBinary: require("fs").readFileSync(module_) }).then((SQL) => {
  const db = new SQL.Database();
  const show = (sql) => console.log(JSON.stringify(db.exec(sql).map((result) => result.values)));
  db.create_function("twice", (value) => 2 * value);
  show(`CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE, price REAL);
    CREATE INDEX by_name ON t(name);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
    INSERT INTO t SELECT i, printf('item %x', i * 7919 % 1009), i / 8.0 FROM n;
    SELECT count(*), sum(twice(id)) FROM t;
    SELECT name, avg(price), rank() OVER (ORDER BY count(*)) FROM t GROUP BY name ORDER BY 2 DESC LIMIT 20;
    SELECT json_group_array(value) FROM json_each('[1, "two", {"three": 3}]');`);
  db.create_aggregate("product", { init: () => 1, step: (product, value) => product * value });
  db.create_function("twice", (value) => value + value);
  show("SELECT product(id), twice(max(name)) FROM t WHERE id < 10; VACUUM; PRAGMA integrity_check");
  try {
    show("SELECT * FROM missing");
  } catch (error) {
    console.log(error.message);
  }
  console.log(require("crypto").createHash("sha256").update(db.export()).digest("hex"));
});
