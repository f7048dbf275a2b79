CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount INTEGER, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
INSERT INTO orders SELECT i, i * 7919 % 10007, i * 104729 % 1000, printf('order %x', i * i) FROM n;
CREATE INDEX by_customer ON orders(customer);
SELECT customer, sum(amount) AS spent FROM orders GROUP BY customer ORDER BY spent DESC, 1 LIMIT 5;
SELECT count(*) FROM orders a JOIN orders b ON a.customer = b.id WHERE b.note LIKE '%a%';
